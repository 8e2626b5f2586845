import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.setup.harness.effects import Effect, effect_of


@pytest.mark.parametrize(
    "command",
    [
        "",
        "ls -la && cat a.txt | head -3; grep -rn 'rm -rf' . 2>&1 || true",
        "git --no-pager log --oneline -5\ngit diff HEAD~1 -- src && git branch -a",
        "echo 'a > b' \"c; rm d\" '$(rm e)' # > f",
        "sed -n '1,20p' a.txt | sort -u | uniq -c | awk '{print $1}'",
        "awk '$1 > 3' a.txt",
        "find . -name '*.py' -not -path './x/*'",
        'for name in *.txt; do wc -l "$name"; done',
        "if [ -f a.txt ]; then LC_ALL=C cat < a.txt; fi",
        "diff <(git show HEAD:a.txt) <(cat a.txt)",
        "cat <<'END'\nrm -rf $(pwd) isn't run\nEND\nls",
        "sleep 30; imp phases 1a2b && imp goal --status --json; imp llm; imp stop 1a2b; imp run --help",
        "imp mode; imp env-check; imp decision latest stack; imp registry list a; imp ui-contract check",
        "grep x \\\n  a.txt",
    ],
)
def test_reading_has_no_effect(command, tmp_path):
    assert effect_of(command, str(tmp_path)) == Effect()


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "python -c 'print(1)'",
        "git commit -m x",
        "git stash",
        "git branch new",
        "git diff --output=a",
        "imp note 'a --help'",
        "imp llm set builder opus",
        "imp goal --detach",
        "imp decision open list",
        "imp commit-docs -m mode",
        "find . -delete",
        "ls | xargs rm",
        "sort -o a.txt a.txt",
        "uniq a.txt b.txt",
        "awk '{print > \"b\"}' a.txt",
        'echo "$(make)"',
        "echo `make`",
        "echo $(make)",
        "cat <<END\n$(make)\nEND",
        'echo x > "$FILE"',
        "cp -t src a.txt",
        "echo 'unclosed",
        "echo ${a:-`make`}",
        "cat <<END\nit's `make`, isn't it\nEND",
    ],
)
def test_what_cannot_be_told_is_unknown(command, tmp_path):
    assert effect_of(command, str(tmp_path)).unknown


@pytest.mark.parametrize(
    ("command", "written", "removed"),
    [
        ("echo x >a.txt 2>> 'b c.log' &>d", ["a.txt", "b c.log", "d"], []),
        ("cat > new <<-END\n\tx > y\n\tEND\ntouch last", ["new", "last"], []),
        ("ls | sudo tee -a a.txt", ["a.txt"], []),
        ("(cd src && rm -rf x); /bin/rm ../up", [], ["src/x", "../up"]),
        ("cd src\nrm *.py", [], ["src/m.py"]),
        ("cp a.txt src", ["src/a.txt"], []),
        ("mv src lib", ["lib"], ["src"]),
        ("sed -i.bak 's/a/b/' a.txt", ["a.txt"], []),
        ("git rm -r src", [], ["src"]),
        ("ls | sort | uniq\nrm a.txt 2>log", ["log"], ["a.txt"]),
        ('cd src | cat; echo "$(cd src; rm x)"; r\\\nm y', [], ["src/x", "y"]),
        (">[[ ls\nrm b", ["[["], ["b"]),
        ("[ a > b ]; case x in x) rm c ;; esac", ["b"], ["c"]),
    ],
)
def test_paths_are_found(command, written, removed, tmp_path):
    root = tmp_path / "root"
    (root / "src").mkdir(parents=True)
    (root / "src/m.py").touch()
    (root / "a.txt").touch()
    effect = effect_of(command, str(root))
    assert effect.written == [str((root / name).resolve()) for name in written]
    assert effect.removed == [str((root / name).resolve()) for name in removed]


@pytest.mark.parametrize("start", ["cat <<A <<B\nit's\nA\nB\n", "(cd src); cat <>f; ", "cat <<E; "])
def test_text_beyond_the_grammar_hides_no_removal(start):
    effect = effect_of(f"{start}rm 'a b' c\nE", "/nowhere")
    assert effect.unknown and "/nowhere/c" in effect.removed
    assert "'" in start or "/nowhere/a b" in effect.removed


PIECES = [*" \n\r\t'\"\\;|&()<>#$`~*[é\0", "<<", "rm ", "cd ", "cp ", "a", "2"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_hides_a_removal_before_it(text):
    assert "/nowhere/a" in effect_of(f"rm a\n{text}", "/nowhere").removed
