import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own settings."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")))
    monkeypatch.setenv("HOME", str(folder))
    for name in [name for name in os.environ if name.startswith(("XDG_", "IMP_", "FIA_"))]:
        monkeypatch.delenv(name)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails in CI: {report.longrepr}"
    return report


# Whole files that `make test` leaves to `make test-slow`, so that it stays at a few minutes.
SLOW = {
    "e2e": "bug checkpoints commit_docs flow goal harness install qa stopping super_dev upkeep workspace"
    " proofs upgrade repositories real_engines acp relay replay resume impactus_project defer map llm light"
    " task ui_gate ui_contract_gates what_tests_stand_on commit_hooks trial mcp provider pi_command prompts",
    "screens": "agents chat goal health pi plan plan_snapshots run_keys runs services web wizard work",
    "runners": "causes compiled node",
    "engines": "real_engines",
    "chat": "conversation",
    "services": "steps",
    "server": "serve",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in SLOW.get(item.path.parent.name, "").split():
            item.add_marker(pytest.mark.slow)
