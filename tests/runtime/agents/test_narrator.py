import asyncio
from itertools import pairwise
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from runtime.agents.narrator import LONGEST, Narrator
from runtime.base.secret_stream import SecretStream
from runtime.base.secrets import Masker
from runtime.engines.events import Text, Thinking, ToolEnd, ToolOutput, ToolStart

PHRASE = "correct horse battery"
KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + ("Qz7k" * 16 + "\n") * 3 + "-----END RSA PRIVATE KEY-----"
TEXT = f"It is {PHRASE}, correct? See https://me:s3cret@host and\n{KEY}\nwhich is all."


def test_no_way_of_cutting_a_text_shows_a_secret(tmp_path):
    mask = Masker(tmp_path, {})
    mask.add([PHRASE])

    @given(st.sets(st.integers(1, len(TEXT))) | st.just(set(range(1, len(TEXT)))))
    def check(cuts):
        stream, edges = SecretStream(mask), [0, *sorted(cuts), len(TEXT)]
        shown = "".join(stream.add(TEXT[start:end]) for start, end in pairwise(edges))
        assert shown + stream.end() == mask.text(TEXT) and "which is " in shown

    check()
    assert not any(part in mask.text(TEXT) for part in ("horse", "s3cret", "Qz7k"))


def test_pieces_are_joined_kept_in_order_and_bounded(tmp_path):
    written = []
    narrator = Narrator(SimpleNamespace(mask=Masker(tmp_path, {}), emit=written.append), "builder")
    for event in (Thinking("Hm"), Text("Let "), Text("me lo")):
        narrator.hear(event)
    narrator.flush()
    for event in (Text("ok."), ToolStart("c", "bash", "yes"), *[ToolOutput("c", "y\n" * 3000)] * 9):
        narrator.hear(event)
        narrator.flush()
    narrator.hear(ToolEnd("c", True))
    said = [(each.type, each.text, each.is_new) for each in written[:3]]
    assert said == [("thinking", "Hm", True), ("text", "Let me ", True), ("text", "look.", False)]
    output = "".join(each.text for each in written if each.type == "tool_output")
    assert output == "y\n" * (LONGEST // 2) + "\n[… the rest is left out]" and written[-1].type == "tool_call"


async def test_prose_is_written_before_thoughts_are(tmp_path, monkeypatch):
    written, ticks, sleep = [], [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: ticks.append(seconds) or sleep(0))
    narrator = Narrator(SimpleNamespace(mask=Masker(tmp_path, {}), emit=written.append), "builder")
    writing, waited = asyncio.create_task(narrator.keep_up()), []
    for count, event in enumerate([Text("Hello "), Thinking("Well ")], 1):
        ticks.clear()
        narrator.hear(event)
        while len(written) < count:
            await sleep(0)
        waited.append(sum(ticks))
    writing.cancel()
    assert [each.text for each in written] == ["Hello ", "Well "]
    assert waited[0] <= 0.1 < waited[1] <= 0.55
