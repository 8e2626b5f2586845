import pytest

from runtime.config.detect.narrowing import narrows

PYTEST = "python3 -m pytest"
LESS = [
    ("mypy .", ""),
    (PYTEST, f"{PYTEST} tests/unit"),
    (f"{PYTEST} a b", f"{PYTEST} a"),
    (PYTEST, f"{PYTEST} --ignore=old"),
    (f"{PYTEST} -m 'not slow'", f"{PYTEST} -m 'not slow and not db'"),
    ("mypy --strict src", "mypy src"),
    ("ruff check .", "ruff check --config lax.toml ."),
    ("ruff check .", "flake8"),
    ("npm test", "npm run test:unit"),
    (f"npm test && (cd 'my api' && {PYTEST})", "npm test"),
    ("(cd a && npm run lint && npm run other)", "(cd a && npm run lint)"),
    ("(cd a && npm test)", "(cd b && npm test)"),
    ("go test ./...", "go test -short ./..."),
    ("cargo test --workspace", "cargo test --workspace --exclude core"),
]
AS_MUCH = [
    (f"{PYTEST} -k 'not slow' tests/unit", f"TZ=UTC uv run {PYTEST} tests"),
    (PYTEST, f"{PYTEST} --ignore=new && (cd new && {PYTEST})"),
    ("python3 -m unittest discover -s tests", PYTEST),
    ("mypy src", "mypy --strict ."),
    ("npm run lint", "pnpm run lint"),
    ("npm test", "bun run test"),
    ("(cd a && (cd b && npm test))", "(cd a && (cd b && npm test)) && make test"),
    ("cargo test", "cargo test --workspace --all-features"),
]


@pytest.mark.parametrize(("old", "new"), LESS + AS_MUCH)
def test_a_command_narrows_unless_it_is_known_to_check_as_much(old, new):
    assert narrows(old, new, existed=lambda path: path != "new") == ((old, new) in LESS)
