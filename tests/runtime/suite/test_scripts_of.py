import json

import pytest

from runtime.suite.files import scripts_of

FILES = ["check.sh", "cli.js", "tools/check.py", "web/e2e.js", "web/cli.js", "tests/test_a.py", "a.test.js"]
FILES += ["justfile", "Rakefile"]
SCRIPTS = {
    "test": "npm run unit && vitest",
    "unit": "node cli.js",
    "lint": "eslint .",
    "e2e:a": "sh check.sh",
}
MAKEFILE = """RUN = python
.PHONY: all check
all: check
check: ready
\t@$(RUN) \\
\t  tools/check.py
\t-node cli.js
ready: ; test -e a
docs:
\tsh check.sh
"""


def package(**scripts):
    return json.dumps({"scripts": SCRIPTS | scripts})


START = {
    **dict.fromkeys(FILES, "old"),
    "package.json": package(),
    "web/package.json": '{"name": "site", "scripts": {"test": "node e2e.js"}}',
    "Makefile": MAKEFILE,
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("./check.sh", "check.sh"),
        ("bash -eo pipefail check.sh cli.js 2>&1 | tee log", "check.sh"),
        ("sh < check.sh && . ./new.sh", "check.sh new.sh"),
        ("X=1 timeout 5 python3 -W error tools/check.py", "tools/check.py"),
        ("uv run --with rich python -m tools.check", "tools/check.py"),
        ("npx -y tsx cli.js", "cli.js"),
        ("dotenv -e .env -- node cli", "cli.js"),
        ("cd web && node cli.js", "web/cli.js"),
        ("sh -c 'node cli.js; sh check.sh'", "check.sh"),
        ("npm test", "cli.js"),
        ("npm --prefix web t", "web/e2e.js"),
        ("pnpm --filter site test", "web/e2e.js"),
        ("run-s 'e2e:*'", "check.sh"),
        ("just test && bundle exec rake test", "Rakefile justfile"),
        ("make", "tools/check.py"),
        ("make -j 2 docs", "check.sh"),
        ("node cli.js | grep x", ""),
        ('test "$(node cli.js)" = 3', ""),
        ("node cli.js > out; grep -q node check.sh", ""),
        ("pytest tests/test_a.py && python -m pytest tests/test_a.py && uv run pytest tests/test_a.py", ""),
        ("node --test a.test.js && npx vitest run a.test.js && bun test a.test.js", ""),
        ("npm run lint -- unit", ""),
    ],
)
def test_the_changed_files_whose_exit_code_is_the_verdict(repository, command, expected):
    trees = repository.pair(START, dict.fromkeys([*FILES, "new.sh"], "new"))
    assert scripts_of(repository, ".", *trees, command) == expected.split()


@pytest.mark.parametrize(
    ("command", "path", "text", "counts"),
    [
        ("npm test", "package.json", package(unit="exit 0"), True),
        ("npm test", "package.json", package(pretest="rm -r test"), True),
        ("npm run new", "package.json", package(new="true"), True),
        ("npm test", "package.json", package(lint="true", new="true"), False),
        ("make check", "Makefile", MAKEFILE.replace("test -e a", "true"), True),
        ("make check", "Makefile", MAKEFILE.replace("= python", "= echo"), True),
        ("make check", "Makefile", MAKEFILE.replace(": ready", ":"), True),
        ("make check", "Makefile", MAKEFILE + ".IGNORE:\n", True),
        ("make check", "Makefile", MAKEFILE.replace("sh check.sh", "true") + "new:\n\ttrue\n", False),
        ("sh check.sh", "cli.js", "new", False),
    ],
)
def test_a_file_of_scripts_counts_only_for_those_that_are_used(repository, command, path, text, counts):
    assert scripts_of(repository, ".", *repository.pair(START, {path: text}), command) == [path] * counts


def test_paths_are_from_the_top_of_the_repository(repository):
    trees = repository.pair(START, dict.fromkeys(FILES, "new"))
    assert scripts_of(repository, "web", *trees, "npm test && ../check.sh") == ["check.sh", "web/e2e.js"]


@pytest.mark.parametrize(
    "command", ["npm run e2e:a | grep ok", "make docs; true", "mocha --require ./check.sh"]
)
def test_all_that_a_test_command_starts_is_put_back(repository, command):
    judge = repository.judge(START, {"check.sh": "exit 0", "cli.js": "new"}, command)
    assert repository.texts(judge.old_judge()) == START | {"cli.js": "new"}
