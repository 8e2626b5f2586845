"""A run's own transcripts. Each agent is a lane; the run's log adds its prompts and what it spent."""

from collections import defaultdict, deque
from functools import partial
from pathlib import Path

from runtime.base.secrets import Masker
from runtime.chat.transcripts.lines import Lines, opening
from runtime.chat.transcripts.transcript import Feed, Transcript
from runtime.engines.adapter import usage_of
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry, Pause, Session
from runtime.engines.session_files.record import Record, moment
from runtime.engines.session_files.rows import parse, printed, streamed

LOG = "events.jsonl"
_COUNTS = ("input", "output", "cache_read", "cache_write")


class RunTranscript(Transcript):
    def __init__(self, session: Session, mask: Masker) -> None:
        super().__init__(session, mask)
        self._log = Feed(Lines(session.path / LOG), partial(parse, self._event), "")
        # By agent: the prompts that wait for their place, each with its offset in the agent's output.
        self._prompts: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
        self._prompted: set[str] = set()
        self._streaming: set[str] = set()  # agents that some engine other than `command` has played
        self._phase = ""

    def advance(self, pause: Pause = lambda: False) -> None:
        super().advance(pause)
        if not self.unread:
            for agent in self._prompts:
                self._place_prompts(agent, self.size)

    def _find_feeds(self) -> None:
        folder = self.session.path
        if self._log.lines.path.is_file():
            self._feeds.setdefault(self._log.lines.path, self._log)
        for path in sorted(folder.glob("*/raw_output.jsonl")):
            if path not in self._feeds and path.is_file():
                self._feeds[path] = Feed(Lines(path), streamed, path.parent.name)

    def _take_line(self, feed: Feed, offset: int, line: str | None) -> None:
        if feed is self._log:
            feed.parse(line or "")
            return
        self._track(feed.lane).name = feed.lane
        self._place_prompts(feed.lane, offset)
        # A program of the user's may print JSON of its own, and none of that is to be hidden.
        feed.parse = printed if feed.lane in self._prompted - self._streaming else streamed
        super()._take_line(feed, offset, line)

    def _event(self, event: Json) -> list[Record]:
        agent, payload = event["name"].text, event["payload"]
        record = Record(at=moment(event["ts"]), name=agent, model=payload["model"].text)
        match event["type"].text:
            case "phase_start":
                self._phase = event["name"].text
                return []
            case "prompt":
                self._queue(agent, payload["user"].text, payload["offset"].count, self._phase, record.at)
            case "agent_start":
                if agent not in self._prompted:  # impactus keeps only the latest
                    self._queue(agent, f"{agent}/prompts/user.md", 0, "the latest phase", 0)
                if payload["coding_agent"].text != "command":
                    self._streaming.add(agent)
                record.model = record.model or payload["coding_agent"].text
            case "usage":
                record.context, record.window = (
                    payload["context_tokens"].count,
                    payload["context_window"].count,
                )
            case "agent_end" | "agent_spend":
                record.usage = usage_of(payload, _COUNTS, payload["cost"].number)
            case _:
                return []
        self._track(agent).take(record, ())
        return []

    def _queue(self, agent: str, name: str, offset: int, phase: str, at: float) -> None:
        self._prompted.add(agent)
        path = self.session.path / name
        if not Path(name).is_absolute() and ".." not in path.parts and path.is_file():
            entry = partial(Entry, "user", title=f"Prompt for {phase}")
            source = self._add_loader(lambda _: [Record([entry(opening(path))], at)])
            self._prompts[agent].append((offset, source))

    def _place_prompts(self, agent: str, reached: int) -> None:
        waiting = self._prompts[agent]
        while waiting and waiting[0][0] <= reached:
            _, source = waiting.popleft()
            self._take(agent, self._loaders[source](0) or [], source, 0)


def open_transcript(session: Session, mask: Masker) -> Transcript:
    return (RunTranscript if session.origin == "run" else Transcript)(session, mask)
