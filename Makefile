PYTHON ?= python3
INSTALL = -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
PYTEST = .venv/bin/pytest --numprocesses auto --dist worksteal

.PHONY: demo test test-slow test-git lint bench snapshots recording

demo: .venv-demo/ready
	.venv-demo/bin/imp demo

test: .venv/ready
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/ready
	$(PYTEST) -m slow $(ARGS)

# What depends most on git's version, with the git that is first on PATH.
test-git: .venv/ready
	git version
	$(PYTEST) tests/runtime/git tests/e2e/test_landing.py tests/e2e/test_nothing_lost.py -m "not slow"

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict
	.venv/bin/lint-imports

bench: .venv/ready
	.venv/bin/python -m tests.benchmarks $(ARGS)

snapshots: .venv/ready
	.venv/bin/pytest tests/screens --snapshot-update

recording: .venv/ready
	.venv/bin/python -m tests.recording

.venv/ready: pyproject.toml constraints.txt requirements-dev.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python $(INSTALL) --requirement requirements-dev.txt
	touch $@

.venv-demo/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python $(INSTALL)
	touch $@
