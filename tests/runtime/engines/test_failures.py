import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.engines.events import Answer, EngineFailure
from runtime.engines.failures import classify
from runtime.engines.resets import reset_time
from tests.runtime.engines.harness import Fake, claude_result, codex_end, good, pi_message, recording


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2026-07-10T12:00Z")


@pytest.fixture
def new_york():
    """codex's times are local, so the tests need a local zone that is not UTC."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("apostrophe", ["'", "’"])
@pytest.mark.parametrize(
    ("text", "resets"),
    [
        ("You've hit your session limit · resets 4pm (UTC)", "2026-07-10T16:00Z"),
        ("You've hit your session limit · resets 10:30pm (Europe/Berlin)", "2026-07-10T20:30Z"),
        ("You've hit your weekly limit · resets Jul 15 at 12am (Australia/Melbourne)", "2026-07-14T14:00Z"),
        ("You've hit your limit · resets 6:20pm (Europe/Berlin)", "2026-07-10T16:20Z"),
        ("You're out of extra usage · resets 11:30am (Asia/Colombo)", "2026-07-11T06:00Z"),
        ("You've hit your 5-hour limit · resets 11:59am (UTC)", "2026-07-10T11:59Z"),
        ("You've hit your limit · resets 4pm (Nowhere/Land)", None),
        ("You've hit your limit · resets Feb 31 at 4pm (UTC)", None),
        ("You've hit your usage limit. Try again at Jul 23rd, 2026 4:15 AM.", "2026-07-23T08:15Z"),
        ("You've hit your usage limit. Try again at Jan 1st, 2027 12:05 PM.", "2027-01-01T17:05Z"),
        ("You've hit your usage limit for gpt-5.5. Switch, or try again at 3:07 PM.", "2026-07-10T19:07Z"),
        (
            "You've hit your usage limit. Upgrade, or try again in 5 days 22 hours 11 minutes.",
            "2026-07-16T10:11Z",
        ),
        ("You've hit your usage limit. Try again later.", None),
        ("Your workspace is out of credits.", None),
        ("You hit your spend cap", None),
        ('429: {"type":"usage_limit_reached","resets_at":1783699200}', "2026-07-10T16:00Z"),
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.", "2026-07-10T12:42Z"),
    ],
)
def test_limits_and_their_reset_times(new_york, text, resets, apostrophe):
    text = text.replace("'", apostrophe)
    assert classify(text, 429).kind == classify(text).kind == "limit"
    assert reset_time(text, NOW) == (resets and at(resets))


def test_a_january_reset_named_in_december_is_next_year():
    assert reset_time("resets Jan 2 at 9am (UTC)", at("2026-12-30T00:00Z")) == at("2027-01-02T09:00Z")


WORDS = [
    "resets ",
    "try again at ",
    "try again in ",
    "Feb ",
    "ſep ",
    "29",
    "0000 ",
    "12",
    ":",
    "99",
    "pm",
    " ",
    "d",
]


@given(
    st.lists(st.sampled_from([*WORDS, "4pm (", "../", "Europe", "\0", ")"]) | st.text(max_size=2)).map(
        "".join
    )
)
def test_any_text_is_classified_and_only_digits_make_a_time(text):
    failure = classify(f"usage limit reached {text}")
    assert failure.kind == "limit"
    assert failure.resets_at is None or any(character.isdigit() for character in text)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Server is temporarily limiting requests (not your usage limit)", "throttle"),
        ("429: You have hit your per-minute rate limit", "throttle"),
        ("API Error: 529 Overloaded", "throttle"),
        ("Selected model is at capacity. Please try a different model.", "throttle"),
        ("We're currently experiencing high demand, which may cause temporary errors.", "throttle"),
        ("Throttling error: Too many tokens, please wait before trying again.", "throttle"),
        ("Repeated 529 Overloaded errors", "throttle"),
        ("503 Service Unavailable", "throttle"),
        ("429 Request too large for gpt-5 in organization o on tokens per min", "throttle"),
        ("You're out of usage credits. /model to switch models.", "limit"),
        ("Your org is out of usage", "limit"),
        ("Usage credits ran out before the response was finished.", "limit"),
        ("You've hit your monthly spend limit.", "limit"),
        ("You've reached your workspace credit limit", "limit"),
        ('429: {"type":"FreeUsageLimitError"}', "limit"),
        ("400 the request exceeds the available context size, try increasing it", "overflow"),
        ("Input is too long for requested model.", "overflow"),
        ("prompt token count of 140000 exceeds the limit of 128000", "overflow"),
        ("Request too large (max 32MB).", "overflow"),
        ("OAuth token has been revoked", "login"),
        ("Login expired", "login"),
        ("Your access token could not be refreshed. Please log out and sign in again.", "login"),
        ("unexpected status 403 Forbidden", "login"),
        ("Not signed in. To authenticate without a browser, run: grok login", "login"),
        ("Codex ran out of room in the model's context window.", "overflow"),
        ('400: {"code":"context_length_exceeded"}', "overflow"),
        ("TypeError at main.js:401:12, url: http://127.0.0.1:429/v1", "crash"),
    ],
)
def test_kinds(text, kind):
    assert classify(text) == EngineFailure(kind, text)


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("claude-401", "login", "claude auth login"),
        ("claude-not-logged-in", "login", "Not logged in"),
        ("claude-429", "throttle", "429"),
        ("claude-usage-limit", "limit", "5-hour limit"),
        ("claude-model-fallback", "crash", "Unknown model"),
        ("codex-401", "login", "Invalid API key"),
        ("codex-429", "throttle", "429"),
        ("codex-usage-limit", "limit", "usage limit"),
        ("pi-401", "login", "Invalid API key"),
        ("pi-429", "throttle", "Rate limit reached"),
    ],
)
async def test_recorded_failures(tmp_path, name, kind, words):
    engine = name.partition("-")[0].replace("claude", "claude_code")
    lines = recording(name)
    if engine == "codex":  # `codex exec` wrote them. The app server has the same words.
        lines = [codex_end("failed", lines[-1]["error"]["message"])]
    failure = (await Fake(tmp_path, engine, lines).send()).end
    assert failure.kind == kind
    assert words in failure.message
    assert (failure.resets_at is not None) == (kind == "limit")


async def test_an_api_failure_labelled_a_success(tmp_path):
    result = claude_result("Your organization has no access", is_error=True, api_error_status=403)
    failure = (await Fake(tmp_path, "claude_code", [result]).send()).end
    assert failure.kind == "login"
    assert "Your organization has no access" in failure.message


async def test_a_spent_quota_and_a_throttle_are_both_429(tmp_path):
    async def failure(text):
        result = claude_result(text, is_error=True, api_error_status=429)
        return (await Fake(tmp_path, "claude_code", [result]).send()).end

    spent = await failure("You've hit your session limit · resets 4pm (UTC)")
    assert (spent.kind, spent.resets_at % 86400) == ("limit", 16 * 3600)
    assert (
        await failure("Server is temporarily limiting requests (not your usage limit)")
    ).kind == "throttle"


REJECTED = {"status": "rejected", "resetsAt": 1798713691}


@pytest.mark.parametrize(
    ("info", "after", "resets"),
    [
        ({"status": "allowed", "overageStatus": "rejected"}, [claude_result()], None),
        (REJECTED | {"isUsingOverage": True}, [claude_result()], None),
        (REJECTED, [{"type": "assistant", "message": {"id": "m"}}, claude_result()], None),
        (REJECTED, [claude_result()], 1798713691),
        (REJECTED, [claude_result("resets 4pm (UTC)", is_error=True)], 1798713691),
        (REJECTED, [], 1798713691),
    ],
)
async def test_claude_rate_limit_events(tmp_path, info, after, resets):
    events = [{"type": "rate_limit_event", "rate_limit_info": info}, *after]
    end = (await Fake(tmp_path, "claude_code", events).send()).end
    if resets:
        assert (end.kind, end.resets_at) == ("limit", resets)
    else:
        assert end == Answer("Done.")


@pytest.mark.parametrize("engine", ["pi", "claude_code", "codex", "cursor", "grok", "command"])
async def test_the_agents_prose_is_never_read_as_a_failure(tmp_path, engine):
    prose = "401: You've hit your usage limit. Not logged in. Workspace Trust Required"
    assert (await Fake(tmp_path, engine, good(engine, prose)).send()).end == Answer(prose)
    unfinished = {
        "pi": [pi_message(prose, "toolUse")],
        "codex": good("codex", prose)[:1],
        "grok": good("grok", prose)[:1],
        "command": [prose],
    }.get(engine, [{"type": "assistant", "message": {"content": prose}}])
    failure = (await Fake(tmp_path, engine, unfinished, "sys.exit(1)").send()).end
    assert failure.kind == "crash"
    assert "401" not in failure.message


async def test_cursor_refuses_a_folder_and_exits_0(tmp_path):
    failure = (await Fake(tmp_path, "cursor", ["⚠ Workspace Trust Required"]).send()).end
    assert failure.kind == "crash"
    assert "does not trust the folder" in failure.message


async def test_grok_errors_and_cancelled_turns_fail(tmp_path):
    error = {"type": "error", "message": "Not signed in."}
    assert (await Fake(tmp_path, "grok", [error, {"type": "end"}]).send()).end.kind == "login"
    cancelled = (await Fake(tmp_path, "grok", [{"type": "end", "stopReason": "Cancelled"}]).send()).end
    assert "Cancelled" in cancelled.message


async def test_stderr_explains_an_engine_that_gave_no_result(tmp_path):
    fake = Fake(tmp_path, "pi", then="sys.exit('\\x1b[31mNo API key found for anthropic.')")
    failure = (await fake.send()).end
    assert failure.kind == "login"
    assert "\nNo API key found for anthropic." in failure.message


async def test_a_failing_command_is_a_crash_whatever_it_prints(tmp_path):
    then = "print('noise\\n' * 9999 + '429 Too Many Requests', file=sys.stderr); sys.exit(127)"
    failure = (await Fake(tmp_path, "command", ["half an answer"], then).send()).end
    assert failure.kind == "crash"
    assert failure.message.startswith("agent exited with code 127.")
    assert failure.message.endswith("429 Too Many Requests")
    assert len(failure.message) < 1000
