"""Whatever a runner writes, and wherever it breaks off, reading it raises nothing and invents nothing."""

import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from runtime.verify.runners.junit import parse_junit
from runtime.verify.runners.reporters.cargo import read_output
from runtime.verify.runners.reporters.go import read_events
from runtime.verify.runners.reports import UNFINISHED, Case, Report, merge, parse_report

CWD = Path("/project")
STATUSES = ["passed", "failed", "skipped", "broken"]
results = st.dictionaries(st.text("abc", min_size=1, max_size=4), st.sampled_from(STATUSES[:3]), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=2)
)
KEYS = ["runner", "path", "names", "status", "finished", "Action", "Package", "Test", "Output", "reason"]
noise = st.lists(
    st.binary(max_size=20)
    | st.dictionaries(st.sampled_from(KEYS), values | st.sampled_from([*STATUSES, "fail", "/\0"])).map(
        lambda record: json.dumps(record).encode()
    )
)


def lines_of(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@given(noise)
def test_noise_gives_only_valid_statuses(lines):
    reports = [parse_report(b"\n".join(lines), CWD), parse_junit(b"<testsuite>" + b"".join(lines), "x", CWD)]
    outcomes = [*read_events(lines, len, verbose=False), *read_output(lines, len)]
    found = {each.status for each in [*merge(filter(None, reports)).values(), *outcomes]}
    assert found <= set(STATUSES)


@given(results, st.data())
def test_a_cut_report_is_a_prefix_and_a_broken_case(cases, data):
    head = lines_of({"runner": "r", "path": "/project"})
    records = ({"path": "/project/f", "names": [name], "status": status} for name, status in cases.items())
    body = lines_of(*records, {"finished": True})
    expected = [Case(("f", name), status) for name, status in cases.items()]
    assert parse_report(head + body, CWD).cases == expected
    *kept, last = parse_report(head + body[: data.draw(st.integers(0, len(body) - 2))], CWD).cases
    assert (kept, last) == (expected[: len(kept)], Case((".", "r", UNFINISHED), "broken"))


@given(results, st.data())
def test_cut_cargo_output_never_passes_a_test_that_did_not(cases, data):
    artifact = {"target": {"src_path": "lib.rs"}, "profile": {"test": True}, "executable": "/t/lib-1"}
    head = lines_of(
        {"reason": "compiler-artifact", **artifact}, {"reason": "build-finished", "success": True}
    )
    head += f"   Running unittests lib.rs (t/lib-1)\nrunning {len(cases)} tests\n".encode()
    marks = {"passed": "ok", "failed": "FAILED", "skipped": "ignored"}
    body = "".join(f"test {name} ... {marks[status]}\n" for name, status in cases.items()).encode()

    def read(text):
        return {"".join(each.names): each.status for each in read_output(text.splitlines(True), len)}

    assert read(head + body + b"test result: ok.\n") == cases
    cut = read(head + body[: data.draw(st.integers(0, len(body)))])
    assert cut.pop("") == "broken"
    assert cut.items() <= cases.items()


@given(st.lists(st.sampled_from(["a", "a #2", "a #3", "b"])))
def test_no_case_is_lost_to_a_duplicate_name(names):
    assert len(merge([Report("r", [Case((name,), "passed") for name in names])])) == len(names)
