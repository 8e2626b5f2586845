"""A summary, the lanes if there are several, the transcript, and its search line."""

from textual.app import ComposeResult
from textual.containers import Vertical

from runtime.engines.session_files.model import Lane
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.picker import Item, Picker
from widgets.search import Search
from widgets.spans import Line
from widgets.transcript.lists import lane_rows
from widgets.transcript.view import TranscriptView


class Viewer(Vertical):
    DEFAULT_CSS = "Viewer TranscriptView { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self._summary = Pager(id="summary")
        self._summary.can_focus = self._summary.display = False
        self.lanes = Picker("Lanes", "lanes", keeps_cursor=True)
        self.lanes.display = False
        self.view = TranscriptView(id="transcript")
        self.search = Search("Find in this transcript", self.view)

    def compose(self) -> ComposeResult:
        yield from (self._summary, self.lanes, self.view, self.search)

    def sum_up(self, title: str, lines: list[Line]) -> None:
        self._summary.display = bool(lines)
        self._summary.caption(title)
        self._summary.show(lines)
        self._summary.fit(len(lines), 6)

    def show_lanes(self, lanes: list[Lane]) -> None:
        by_key = {lane.key: lane for lane in lanes}
        began = min((lane.began for lane in lanes if lane.began), default=0)
        ended = max((lane.ended for lane in lanes), default=0)
        self.lanes.display = len(lanes) > 1
        self.lanes.show(list(by_key), lambda key: Item(lane_rows, (by_key[key], began, ended)))
        self.lanes.fit(len(lanes), self.app.size.height // 4)
        last, following = (
            key_for("pi.last", "left_square_bracket"),
            key_for("pi.next", "right_square_bracket"),
        )
        self.lanes.footnote(f"{len(lanes)} lanes · {last} {following} switch")

    def choose_latest_lane(self, lanes: list[Lane]) -> None:
        self.lanes.select(max(range(len(lanes)), key=lambda index: lanes[index].ended, default=0))
