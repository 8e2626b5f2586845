import gc
import json
import tracemalloc
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.transcripts import lines, shown
from runtime.chat.transcripts.branches import NO_ENTRY, Tree
from runtime.chat.transcripts.reading import Query, Reading
from runtime.engines.events import Usage
from runtime.engines.session_files.model import Session
from runtime.engines.session_files.rows import PARSERS, streamed
from tests.runtime.chat.transcripts.helpers import (
    KEY,
    PiFile,
    assistant,
    look,
    told,
    tool_call,
    unhurried,
    write_rows,
)
from tests.support.tools import FIXTURES


def session_of(path, origin="pi"):
    return Session(path, origin, path.stem, "", "", 0, 0)


@pytest.fixture
def file(home, project):
    return PiFile(home, project.root)


@pytest.fixture
def step(file, project):
    """Looks again at `file`, through one open reading."""
    session = session_of(file.path)
    with closing(Reading(session, Masker(project.root, {}))) as reading:
        yield lambda budget=unhurried, **query: reading.step(session, Query(**query), budget)


@pytest.mark.parametrize("request_id", [{"requestId": "req_1"}, {}])
def test_repeated_usage_rows_count_once_with_their_final_figures(tmp_path, request_id):
    rows = [
        {"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 10, "output_tokens": output}}}
        | request_id
        for output in (4, 4, 120)
    ]
    assert look(session_of(write_rows(tmp_path / "a.jsonl", rows), "claude_code")).usage == Usage(10, 120)


def claude_row(name, parent, kind, content):
    return {"uuid": name, "parentUuid": parent, "type": kind, "message": {"content": content}}


def test_rows_that_claude_writes_again_are_told_once_and_are_no_branch(tmp_path):
    kinds = ["user", "assistant"] * 2
    rows = [claude_row(f"r{at}", f"r{at - 1}" if at else None, k, str(at)) for at, k in enumerate(kinds)]
    summary = claude_row("s", "r3", "user", "So far") | {"isCompactSummary": True}
    again = [*rows, *rows, summary, *rows[2:], claude_row("r4", "r3", "user", "4")]
    viewport = look(session_of(write_rows(tmp_path / "a.jsonl", again), "claude_code"))
    assert told(viewport) == [
        "user: 0",
        "assistant: 1",
        "user: 2",
        "assistant: 3",
        "summary: So far",
        "user: 4",
    ]
    assert not viewport.branches


def test_a_command_typed_in_claude_is_shown_whole(tmp_path):
    typed = [
        "<command-name>/review</command-name>\n<command-args>is a < b in List<int>?</command-args>",
        "<bash-input>sort < in.txt\n| head</bash-input>",
    ]
    rows = [{"type": "user", "message": {"content": words}} for words in typed]
    assert told(look(session_of(write_rows(tmp_path / "a.jsonl", rows), "claude_code"))) == [
        "user: /review is a < b in List<int>?",
        "user: ! sort < in.txt\n| head",
    ]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_resumed_session_has_the_tokens_that_the_server_reported(name):
    session = session_of(
        FIXTURES / f"engine-streams/{name}-session.jsonl", name.replace("claude", "claude_code")
    )
    assert look(session).usage.tokens == Usage(257, 55, 3400, 50).tokens


def test_an_older_codex_file_has_events_for_prompts_and_only_running_totals(tmp_path):
    patch = "*** Begin Patch\n*** Update File: a.py\n-x\n+y"
    payloads = [
        ("event_msg", {"type": "user_message", "message": "Hi"}),
        (
            "response_item",
            {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": patch},
        ),
        ("response_item", {"type": "custom_tool_call_output", "call_id": "c", "output": "Done"}),
        *[
            ("event_msg", {"type": "token_count", "info": {"total_token_usage": {"input_tokens": n}}})
            for n in (1000, 1800)
        ],
    ]
    rows = [{"type": kind, "payload": payload} for kind, payload in payloads]
    viewport = look(session_of(write_rows(tmp_path / "a.jsonl", rows), "codex"))
    assert (told(viewport), viewport.usage) == (["user: Hi", "apply_patch a.py → Done"], Usage(1800))


def test_a_cut_off_line_waits_for_its_end_and_a_damaged_one_hides_nothing_else(file, step):
    file.user("First").reply("Lost").user("Second").reply("Late")
    rows = file.path.read_bytes().splitlines(keepends=True)
    rows[2] = rows[2][:40] + b"\xff\n"
    file.path.write_bytes(b"".join(rows)[:-30])
    viewport = step()
    assert (told(viewport), viewport.damaged, viewport.is_cut_off) == (
        ["user: First", "user: Second"],
        1,
        True,
    )
    assert viewport.page.is_complete and step() is viewport

    with file.path.open("ab") as stream:
        stream.write(rows[-1][-30:])
    assert (told(step())[-1], step().is_cut_off) == ("assistant: Late", False)


def test_crlf_a_bom_blank_lines_and_no_last_newline_read_like_a_clean_file(file):
    file.user("Olá \u2028 ali").tool("bash", {"command": "ls"}, "a").reply("Done")
    clean = told(look(session_of(file.path)))
    rows = [
        json.dumps(json.loads(row), ensure_ascii=False).encode()
        for row in file.path.read_bytes().splitlines()
    ]
    file.path.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(rows))
    viewport = look(session_of(file.path))
    assert (told(viewport), viewport.damaged, viewport.is_cut_off, len(clean)) == (clean, 0, False, 3)


def test_a_row_past_the_limit_is_named_and_skipped(file, step, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST", 1000)
    file.user("Before").reply("x" * 5000).user("After")
    assert told(step()) == ["user: Before", "notice: A row of over 16 MB is left out.", "user: After"]


def test_a_late_result_joins_its_call_and_is_found_by_a_search_under_way(file, step):
    file.user("Go").reply(tool_call("a", "bash", command="make"), tool_call("b", "bash", command="ls"))
    assert (told(step(search="BUILT"))[1], list(step(search="BUILT").page.hits)) == ("bash make → None", [])
    file.result("b", "no", failed=True).result("a", "built").reply("It is built")
    viewport = step(search="BUILT")
    assert (told(viewport)[1:3], list(viewport.page.hits)) == (["bash make → built", "bash ls ✗ no"], [1, 3])


def test_a_rewritten_file_is_read_afresh_and_a_deleted_one_is_named(file, step, home, project):
    file.user("Old and long").reply("Answer")
    assert len(told(step())) == 2
    PiFile(home, project.root, "other").user("New").path.replace(file.path)
    assert told(step()) == ["user: New"]
    file.path.unlink()
    with pytest.raises(ImpError, match="is gone"):
        step()


def test_secrets_and_control_sequences_are_neither_shown_nor_found(file, project):
    (project.root / ".env").write_text("DB_PASSWORD=hunter2-hunter2\n")
    split_by_the_cut = "x " * (shown.LONGEST // 4 - 8) + KEY + " x" * 100_000 + " needle" + " x" * 100_000
    file.user(f"Use {KEY[:9]}\x1b[0m{KEY[9:]}").tool(
        "bash", {"command": f"curl -u {KEY}"}, "hunter2-hunter2\x07"
    )
    file.reply(split_by_the_cut).add("session_info", name=KEY)
    session = session_of(file.path)
    with closing(Reading(session, Masker(project.root, {}))) as reading:
        viewport = reading.step(session, Query(search="a1B2"), unhurried)
        assert told(viewport)[:2] == ["user: Use [masked]", "bash curl -u [masked] → [masked]"]
        assert "a1B2" not in repr(viewport.page.entries) + viewport.name and not viewport.page.hits
        assert len(viewport.page.entries[2].text) < shown.LONGEST * 1.1

        page = reading.step(session, Query(search="needle"), unhurried).page
        assert list(page.hits) == [2] and "needle" in page.entries[2].text


def test_subagents_in_files_beside_a_pi_session_are_counted_once(file):
    file.user("Ask").reply(tool_call("c", "subagent", task="Count"))
    copied = [json.loads(row) for row in file.path.read_text().splitlines()]
    own = {"type": "message", "id": "x", "parentId": file.leaf, "message": assistant("Three")}
    name = {"type": "session_info", "name": "subagent-scout-3732cff1-6d61-4187-b767-57395ae6694c-1"}
    child = write_rows(file.path.with_suffix("") / "1f/run-0/session.jsonl", [*copied, own, name])
    details = {"results": [{"sessionFile": str(child), "messages": [own["message"]]}]}
    file.result("c", "Three", details=details, usage=own["message"]["usage"])
    viewport = look(session_of(file.path))
    assert [(lane.name, lane.usage.tokens) for lane in viewport.lanes] == [("main", 5050), ("scout-1", 5050)]
    assert told(look(session_of(file.path), lane=viewport.lanes[1].key))[-1] == "assistant: Three"


def test_work_that_is_paused_at_every_row_ends_the_same(file, step):
    for number in range(5):
        file.user(f"Question {number}").tool("bash", {"command": "ls"}, f"answer {number}")
    steps = 1
    while not (viewport := step(lambda: lambda: True, search="answer")).page.is_complete:
        steps += 1
    whole = look(session_of(file.path), search="answer")
    assert steps > 10 and (told(viewport), viewport.page.hits, viewport.usage) == (
        told(whole),
        whole.page.hits,
        whole.usage,
    )


def test_memory_does_not_grow_with_the_file(file, step):
    def held_after(rows):
        for _ in range(rows):
            file.tool("read", {"path": "a"}, "line\n" * 200)
        assert len(step(around=None, reach=10).page.entries) == 10
        gc.collect()  # it also empties the free lists, which would count as held
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = held_after(100), held_after(1000)
    finally:
        tracemalloc.stop()
    assert after - before < file.path.stat().st_size / 20


@given(st.lists(st.one_of(st.none(), st.integers(0, 30)), min_size=1, max_size=30))
def test_the_branches_are_the_paths_from_each_leaf_to_the_root(choices):
    tree, parents = Tree(), []
    for number, choice in enumerate(choices):
        parents.append(number - 1 if choice is None else choice % (number + 1) - 1)
        tree.add(parents[-1], is_prompt=False)

    def path(number):
        return [] if number == NO_ENTRY else [*path(parents[number]), number]

    routes = [tree.route(end.branch) for end in tree.ends()]
    expected = [path(number) for number in range(len(parents)) if number not in parents]
    assert [[route[at] for at in range(len(route))] for route in routes] == expected
    assert [end.length for end in tree.ends()] == [len(route) for route in routes]
    for number, parent in enumerate(parents):
        siblings = [other for other in range(len(parents)) if parents[other] == parent]
        label = f"branch {siblings.index(number) + 1} of {len(siblings)}"
        assert tree.fork(parent, number) == (label if len(siblings) > 1 else "")


RECORDED = [
    json.loads(line)
    for name in (
        "pi-session",
        "pi-success",
        "claude-session",
        "claude-success",
        "codex-session",
        "codex-success",
    )
    for line in (FIXTURES / f"engine-streams/{name}.jsonl").read_bytes().splitlines()
]
ODD = st.sampled_from(
    [None, True, -1, 1e400, "", "\ud800", "9999-12-31T23:59:59Z", [], [[1]], {}, {"a": [{}]}]
)


@given(st.randoms(use_true_random=True), ODD)
def test_no_field_of_the_wrong_type_breaks_a_reader(random, odd):
    def spoiled(value):
        if random.random() < 0.1:
            return odd
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items()}
        return [spoiled(item) for item in value] if isinstance(value, list) else value

    for row in random.sample(RECORDED, 30):
        line = json.dumps(spoiled(row))
        for parser in (*PARSERS.values(), streamed):
            for record in parser(line) or []:
                assert 0 <= record.at < 1e11
                assert all(isinstance(entry.text, str) for entry in record.entries)


PATCH = "*** Begin Patch\n*** Update File: a.py\n keep\n-old\n+new\n*** End Patch\n"


def codex_call(**item):
    return "codex", {"type": "response_item", "payload": {"call_id": "c", **item}}


def codex_shell(command):
    return codex_call(type="function_call", name="exec_command", arguments=json.dumps({"cmd": command}))


def test_an_edit_is_a_diff_whichever_engine_wrote_it_down():
    old, new = "keep\nold", "keep\nnew"
    pi = tool_call("c", "edit", path="a.py", edits=[{"oldText": old, "newText": new}])
    claude = {
        "type": "tool_use",
        "name": "Edit",
        "input": {"file_path": "a.py", "old_string": old, "new_string": new},
    }
    for engine, row in [
        ("pi", {"type": "message", "message": {"role": "assistant", "content": [pi]}}),
        ("claude_code", {"type": "assistant", "message": {"content": [claude]}}),
        codex_call(type="custom_tool_call", name="apply_patch", input=PATCH),
        codex_call(
            type="custom_tool_call", name="exec", input=f"await tools.apply_patch({json.dumps(PATCH)})"
        ),
        codex_shell(f"apply_patch <<'E'\n{PATCH}E"),
    ]:
        (entry,) = PARSERS[engine](json.dumps(row))[0].entries
        assert (entry.target, entry.diff) == ("a.py", " keep\n-old\n+new"), row

    _, more = codex_shell(f"apply_patch <<'E'\n{PATCH}E\nrm b.py")  # a diff would hide the rest
    assert not PARSERS["codex"](json.dumps(more))[0].entries[0].diff
    part = {"type": "diff", "path": "a.py", "oldText": old, "newText": new}
    update = {"sessionUpdate": "tool_call", "kind": "edit", "content": [part]}
    (record,) = streamed(json.dumps({"method": "session/update", "params": {"update": update}}))
    assert record.entries[0].diff.endswith(" keep\n-old\n+new")
