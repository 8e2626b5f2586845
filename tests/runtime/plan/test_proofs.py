import pytest

from runtime.plan.proofs import cannot_fail, is_kept


@pytest.mark.parametrize(
    "command",
    [
        *("true", ":", "echo ok && exit 0", "npm test || echo no", "a; true", "a &", "# later", "(a; true)"),
        *("a\necho done", "a || exit 0", "exit 0; a", "true || a", "echo ok | tee log", "sh -c 'a || true'"),
        *("if a; then echo yes; else echo no; fi", "cd app && /bin/echo $(a)", "a || { echo no; }", "a; X=1"),
    ],
)
def test_a_proof_that_cannot_fail(command):
    assert cannot_fail(command)


@pytest.mark.parametrize(
    "command",
    [
        *(
            "",
            "echo hi | ./app",
            "a && echo ok",
            "grep 'x; true' f",
            "a 2>&1",
            "truest",
            "a | tee log",
            "! true",
        ),
        *("set -e; a; echo ok", "a || exit 1; echo ok", "a || { echo no; exit 1; }", "x=$(a)", "a || exit"),
        *("if a; then echo yes; else exit 1; fi", "sh -ec 'a; true'", "find . -exec a \\; -quit", ": ${A:?}"),
        *("for f in a b; do test -e $f || exit 1; done; echo ok", "(a || true) && b"),
    ],
)
def test_a_proof_that_can_fail(command):
    assert not cannot_fail(command)


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("", "a", True),
        ("a", "a", True),
        ("a; b", "a; b && c | grep 'd; e' && (f || g)", True),
        ("a", "b && a", False),
        ("a", "a && b || true", False),
        ("a", "a && b; c", False),
        ("a", "a && b\nc", False),
        ("a", "a && b &", False),
        ("a", "a && 'b", False),
    ],
)
def test_a_proof_may_only_gain_a_command(old, new, kept):
    assert is_kept(old, new) == kept
