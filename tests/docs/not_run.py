"""The examples that `test_examples.py` does not simply run, each with the reason."""

# Commands that a test cannot run. Those of imp are still parsed by its command line.
NOT_RUN = {
    "make test": "it is this suite",
    "make lint": "CI runs it before this suite",
    "make demo": "it installs from the network; test_install.py runs the demo from a wheel",
    "pipx install .": "it installs from the network; test_tutorial.py installs the wheel",
    "imp init shop --template starter": "the wizard would make the folder that the next line makes",
    "cd shop && npm run dev": "it needs packages from the network, and never ends",
}

# Commands that the manual shows failing. They must exit with 1.
REFUSED = {"imp research close neon", "imp ui-contract check"}

# Commands that need a terminal: what to wait for there, and the keys to press then.
INTERACTIVE = {
    "imp": [("Runs", b"q")],
    "imp tui --tab runs": [("Runs", b"q")],
    "imp map ai-docs/PRD.md": [("Approve this plan", b"y\n")],
}

# Examples, by their page and some of their words, that another test reads from the page and runs.
ELSEWHERE = {
    ("tutorial.md", ""): "docs/test_tutorial.py::test_it_works_as_written_from_a_wheel_in_a_fresh_home",
    ("custom-workflows.md", "def careful"): "e2e/test_flow.py::test_the_example_in_the_docs",
    ("workspaces.md", "initdb"): (
        "e2e/test_check_services.py::test_the_manuals_postgresql_gives_each_task_an_empty_database_of_its_own"
    ),
}

# Blocks that show something, and are nothing to run.
PICTURES = {("architecture.md", "RunResult, and a commit")}
