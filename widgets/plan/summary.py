"""One line on the whole plan: a progress bar, the counts, any problems and what waits for the user."""

from textual.content import Content
from textual.widgets import Static

from runtime.base import text
from runtime.plan.plan import Plan
from runtime.plan.standing import Taken, summary
from widgets.plan.rows import bar


class Summary(Static):
    DEFAULT_CSS = "Summary { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    _shown: object = None

    def show(self, plan: Plan, taken: Taken, notice: str, has_counts: bool) -> None:
        if (plan, taken, notice, has_counts) == self._shown:
            return
        self._shown = plan, taken, notice, has_counts
        parts = [(f"{text.printable(notice)}  ", "bold $text-warning")] if notice else []
        if plan.problems:
            parts.append((f"✗ {text.count(len(plan.problems), 'problem')} (see Plan)  ", "$text-error"))
        if plan.tasks and has_counts:
            (done, _), (rest, _) = bar(plan.counts["done"], len(plan.tasks), 12)
            parts += [(done, "$text-success"), (rest, "$foreground 50%"), (f" {summary(plan, taken)}", "")]
        self.display = bool(parts)
        self.update(Content.assemble(*parts), layout=False)
