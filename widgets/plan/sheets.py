"""What the reader shows of a task, a milestone and a spec."""

from collections.abc import Mapping, Sequence

from runtime.base import text
from runtime.plan.plan import Plan
from runtime.plan.standing import STANDINGS, standing
from runtime.plan.tasks import description
from runtime.plan.values import INDEX, MILESTONES, Milestone, Spec, Task
from widgets.goal.values import Activity
from widgets.plan.reader import Sheet
from widgets.spans import Line, Span, Tone, column

MOST_LINKS = 30


def fact(label: str, value: str, tone: Tone = "plain", *marks: Span) -> list[Line]:
    """No line for a fact with no value."""
    lead = [*column(label, 10, "quiet"), *marks]
    return [Line(" ".join(text.printable(value).split("\n")), tone, lead)] if value else []


def task_sheet(plan: Plan, task: Task, activities: Mapping[int, Activity] | None = None) -> Sheet:
    activity = (activities or {}).get(task.number) or Activity()
    state = activity.state or standing(plan, task)
    milestone = plan.milestones.get(task.milestone)
    limit = f"{task.budget:g} min" if task.budget else ""
    traits = [f"{task.priority} priority" * bool(task.priority), task.complexity]
    head = [
        *fact("State", " · ".join(filter(None, [f"{state.mark} {state.words}", *traits])), state.tone),
        *fact("Problem", task.fault, "bad"),
        *fact("Last try", text.shorten(activity.reason, 600), "warn"),
        *fact("Run", activity.run),
        *fact("Milestone", f"{task.milestone} {milestone.name}" if milestone else task.milestone),
        *_links("Blocked by", plan, task.blocked_by, activities),
        *_links("Blocks", plan, plan.blocks[task.number], activities),
        *fact("Proof", task.proof),
        *fact("Runs with", " · ".join(filter(None, [task.workflow, task.model, limit]))),
        *fact("Spec", task.spec),
        *fact("Brief", task.brief or ""),
        *fact("From", task.imported.rpartition(" (")[0]),
    ]
    body = plan.text(task.file or "") or ""
    shown = body if task.fault else description(body, task.number)
    return Sheet(f"{task.number:02} {task.title}", head, shown, file=task.file or INDEX)


def milestone_sheet(plan: Plan, milestone: Milestone) -> Sheet:
    state = STANDINGS[milestone.status]
    done = f"{plan.done_of(milestone.tasks)} of {text.count(len(milestone.tasks), 'task')} done"
    head = [
        *fact("Status", f"{state.mark} {state.words} · {done}", state.tone),
        *fact("Goal", milestone.goal),
    ]
    for place, condition in enumerate(milestone.done_when):
        head += fact("" if place else "Done when", condition, "plain", ("• ", "quiet"))
    head += _links("Tasks", plan, milestone.tasks)
    return Sheet(f"{milestone.id} {milestone.name}", head, file=MILESTONES)


def spec_sheet(plan: Plan, spec: Spec) -> Sheet:
    head = [] if spec.traces else fact("Tests", "It lists no requirements.", "quiet")
    for trace in spec.traces:
        tone: Tone = "good" if trace.covered else "bad"
        lead = [("✓ " if trace.covered else "✗ ", tone), *column(trace.requirement, 8, tone)]
        wording = trace.text or trace.requirement * (len(trace.requirement) > 8)  # which its column cuts
        proof = " · ".join(
            filter(None, [trace.test if trace.covered else "no test", trace.scenario, wording])
        )
        head.append(Line(text.printable(proof), "plain" if trace.covered else "bad", lead))
    head += [Line(), *_links("Tasks", plan, spec.tasks)] if spec.tasks else []
    return Sheet(f"{spec.number:04} {spec.title}", head, plan.text(spec.file) or "", file=spec.file)


def _links(
    label: str, plan: Plan, numbers: Sequence[int], activities: Mapping[int, Activity] | None = None
) -> list[Line]:
    lines: list[Line] = []
    for number in numbers[:MOST_LINKS]:
        if task := plan.tasks.get(number):
            state = (activities or {}).get(number, Activity()).state or standing(plan, task)
            lines += fact(
                "" if lines else label, f"{number:02} {task.title}", "plain", (f"{state.mark} ", state.tone)
            )
        else:
            lines += fact("" if lines else label, f"? {number:02} is not in the plan", "bad")
    more = len(numbers) - MOST_LINKS
    return lines + fact("", f"and {more} more" if more > 0 else "", "quiet")
