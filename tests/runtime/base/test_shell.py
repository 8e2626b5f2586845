import shlex
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.shell import can_fail, deciding_commands, every_command, parse, strict_pipes

SHELLS = ["dash" if shutil.which("dash") else "sh", "bash"]


def shape(text):
    script = parse(text)
    assert script.is_exact
    return " ".join(
        "!" * each.is_negated + "|".join(",".join(stage.argv) for stage in each.stages) + each.then
        for each in script.pipelines
    )


def run(text, shell=SHELLS[0]):
    done = subprocess.run(
        [shell, "-c", text], capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=60
    )
    return done.returncode, done.stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a && b 2>&1 | c > f d || e &", "a&& b|c,d|| e&"),
        ("a | b | c # x\nd > f", "a|b|c; d;"),
        ("a | b | c\n! d > f", "a|b|c; !d;"),
        ("a - <<E | b c$|d\ne\nE", "a,-|b,c$|d;"),
        ("! a |\n b", "!a|b;"),
        ("a\n\\b 0<f\n\\\nc", "a; b; c;"),
        ("gi\\\nt 'é b'\"c\\\"\" $'\\x2e\\145' \\;", 'git,é bc",.e,;;'),
        ("X=1 sudo -n a\rb", "a\rb;"),
        ("cat <<E | a && b\nc; d\nE\ne", "cat|a&& b; e;"),
        ("[[ a > b && c ]] && [ a > b ]", "[[,a,>,b,&&,c,]]&& [,a,];"),
    ],
)
def test_commands_are_grouped_as_a_shell_does(text, expected):
    assert shape(text) == expected


def test_commands_are_found_wherever_they_lie():
    text = 'if a; then (b); fi; for x in $(c); do d "`e`"; done; case x in y|z) f ;; esac; x() { g <(h); }'
    script = parse(text)
    assert script.is_exact and "".join(each.program for each in every_command(script.pipelines)) == "abcdefgh"


@pytest.mark.parametrize(
    "text",
    ["echo 'a", "a &&", "cat <<E; b\nE", "( " * 3000 + "a | cat" + " )" * 3000, "a|" * 50_000],
    ids=len,
)
def test_what_cannot_be_read_says_so_and_is_left_alone(text):
    assert not parse(text).is_exact and strict_pipes(text) == text and can_fail(text)


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=4))
def test_quoted_words_come_back(words):
    script = parse(shlex.join(["x", *words]))
    assert not script.is_exact or [word.text for word in script.pipelines[0].stages[0].words] == ["x", *words]


@given(st.lists(st.sampled_from([*" \n'\"\\;|&()<>#$`{}é\0\ud800", "<<E", "\nE\n", "a", "cat"])).map("".join))
def test_the_words_of_any_text_lie_within_their_commands(text):
    for command in every_command(parse(text).pipelines):
        assert all(
            command.start <= word.start < word.end <= command.end <= len(text) for word in command.words
        )


X = "{ echo a; echo b; exit 3; }"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("command", "code", "output"),
    [
        (f"{X} | tee /dev/null", 3, "a\nb\n"),
        (f"true && {X} 2>&1 | sort -r | LC_ALL=C /bin/cat && echo no", 3, "b\na\n"),
        (f"{X} | tail -1 || echo $?", 0, "b\n3\n"),
        (f"{X} | grep a | cat", 0, "a\n"),
        (f"{X} | grep c | cat", 1, ""),
        (f"! {X} | sed 1q", 0, "a\n"),
        (f"if {X} | (cat >/dev/null); then echo no; fi", 0, ""),
        (f'{X} | while read l; do echo "<$l>"; done', 3, "<a>\n<b>\n"),
        (f"sh -c '{X} | head -1'", 3, "a\n"),
        ("echo a | cat /no/such/file", 1, ""),
        ("seq 200000 | head -1", 0, "1\n"),
        ("{ seq 200000; exit 4; } | head -1", 4, "1\n"),
        ("yes | head -1 | cat - /no/such/file", 1, "y\n"),
        ("set -e; yes | head -1 | cat; echo on", 0, "y\non\n"),
        (f'{sys.executable} -c \'while True: print("y", 999 * " ")\' | head -c 1', 0, "y"),
        ("set -e; { (exit 5); echo no; } | cat; echo no", 5, ""),
        ("(exit 7); echo $? | cat", 0, "7\n"),
        ("exec 9>&1 8>&1; { echo a >&9; echo b >&8; exit 2; } | cat", 2, "a\nb\n"),
        ("sh <<E | cat # é\necho a; exit 6\nE", 6, "a\n"),
        ("false | cat | cat\necho a >&1", 0, "a\n"),
        ("{ sleep 90 >/dev/null 2>&1 & echo $! ; } | cat | { read pid; kill $pid; } | cat", 0, ""),
    ],
)
def test_a_strict_pipe_hides_no_failure(shell, command, code, output):
    assert run(strict_pipes(command), shell) == (code, output)


@pytest.mark.parametrize(
    "command",
    [
        *("a | grep b", "a | tee f | grep b", "a || cat", "a '| cat'", "a | sort -c", "a | jq -e .b"),
        *("a | sed '/b/q1'", "a | awk '{exit 1}'", "n=$(grep a f | wc -l)", "tail -f log | head -1"),
    ],
)
def test_other_pipes_keep_their_meaning(command):
    assert strict_pipes(command) == command


def test_no_parser_is_loaded_until_one_is_needed():
    code = (
        "import sys, imp_tui.cli, runtime.plan.proofs, runtime.verify.gates.weakening;"
        "runtime.base.shell.strict_pipes('npm test'); print('tree_sitter' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-Pc", code], text=True) == "False\n"


def lists(commands):
    stages = st.sampled_from(["", " | cat", " 2>&1 | tee /dev/null | sort", " |\n tail -1"])
    pipelines = st.tuples(st.sampled_from(["", "", "! "]), commands, stages).map("".join)
    rest = st.lists(
        st.tuples(st.sampled_from([" && ", " || ", "; ", "\n"]), pipelines).map("".join), max_size=2
    )
    return st.tuples(pipelines, rest.map("".join)).map("".join)


COMMANDS = st.recursive(
    st.sampled_from(["true", "false", "echo 'a | b'", "echo é", "sh -c 'exit 3'"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["( {} )", "{{ {}; }}", "if true; then {}; fi"]), lists(inner)
    ),
    max_leaves=4,
)


@given(lists(COMMANDS))
def test_pipes_into_filters_end_as_under_pipefail(command):
    code, output = run(f"set -o pipefail\n{command}", "bash")
    assert run(strict_pipes(command)) == (code, output)
    assert can_fail(command) or code == 0


@pytest.mark.parametrize(
    ("text", "programs"),
    [
        ("a; b && c || d", "bcd"),
        ("a | b | tee f", "btee"),
        ("set -e; a; b & c", "setac"),
        ("a; [ $? = 2 ]", "a["),
        ("a || exit 1; b; c", "aexitc"),
        ("(a; b) && x=$(c) && d $(e)", "bcd"),
    ],
)
def test_the_commands_that_decide(text, programs):
    assert "".join(each.program for each in deciding_commands(parse(text).pipelines)) == programs
