import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.agents.answers import BadReport, parse
from runtime.agents.reports import BuildOutput, GenericOutput, ReviewOutput


@given(before=st.text(), summary=st.text(), after=st.text().filter(lambda text: "status" not in text))
def test_the_report_is_found_in_any_prose(before, summary, after):
    report = json.dumps({"status": "success", "summary": summary}, ensure_ascii=False)
    assert parse(f"{before}\n```json\n{report}\n```\n{after}", GenericOutput).summary == summary


@given(st.text(alphabet='{}[]":, \\\nstatuce1', max_size=200))
def test_noise_is_a_bad_report_and_never_a_crash(noise):
    with pytest.raises(BadReport):
        parse(noise, GenericOutput)


def test_the_last_report_counts_and_one_quoted_inside_it_does_not():
    answer = '{"status": "success"} then {"status": "fail", "seen": {"status": "success"}}'
    assert parse(answer, GenericOutput).status == "fail"


def test_a_report_as_models_write_it():
    answer = '{"status": "Success", "summary": "two\nlines", "artifacts": null, "changed_files": "a.py"}'
    report = parse(answer, BuildOutput)
    assert (report.status, report.summary, report.claimed) == ("success", "two\nlines", ["a.py"])


def test_only_a_json_true_approves():
    assert not parse('{"status": "success"}', ReviewOutput).accepts
    assert not parse('{"status": "fail", "approved": true}', ReviewOutput).accepts
    with pytest.raises(BadReport, match="approved"):
        parse('{"status": "success", "approved": "false"}', ReviewOutput)


def test_a_flood_of_braces_does_not_hide_the_report():
    assert parse('{"a":' * 100_000 + '\n{"status": "blocked"}', GenericOutput).status == "blocked"


@pytest.mark.parametrize("comma", [",}", ",\n}", ', "artifacts": ["a,]",],}'])
def test_a_trailing_comma_is_read(comma):
    report = parse(f'```json\n{{"status": "success", "summary": "x,}}"{comma}\n```', GenericOutput)
    assert report.summary == "x,}" and report.artifacts in ([], ["a,]"])


@pytest.mark.parametrize("broken", ['{"status": "success" "summary": ""}', "{'status': 'success'}"])
def test_any_other_syntax_error_is_named_and_no_earlier_object_stands_in(broken):
    with pytest.raises(BadReport, match=r"broken in line 1: Expecting"):
        parse(f'As in {{"status": "fail"}}, mine is:\n{broken}', GenericOutput)


YES = '{"status": "success", "approved": true}'


@pytest.mark.parametrize(
    "answer",
    [
        f'{{"status": "success", "approved": false}}\nOtherwise: {YES}',
        f'{{"status": "success", "approved": false oops\nOtherwise: {YES}',
        f"I cannot approve this. If it were mended: {YES}",
        f"{YES} is what I would say, were it not for the leak.",
        f'{{"status": "fail"}} {YES}',
    ],
)
def test_a_doubtful_approval_is_none(answer):
    with pytest.raises(BadReport):
        parse(answer, ReviewOutput)


def test_a_plain_approval_and_any_refusal_are_read():
    assert parse(f"It rejects bad input, as asked.\n```json\n{YES}\n```\n", ReviewOutput).accepts
    assert not parse(
        f'Not {YES} but {{"status": "success", "approved": false}}. Sorry.', ReviewOutput
    ).accepts
