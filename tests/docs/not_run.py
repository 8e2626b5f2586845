"""The examples that `test_examples.py` does not simply run, each with the reason."""

# Commands that a test cannot run. Those of imp are still parsed by its command line.
NOT_RUN = {
    "make test": "it is this suite",
    "make lint": "CI runs it before this suite",
    **dict.fromkeys(("make bench", "make bench ARGS=waiting"), "it takes minutes, and needs an idle machine"),
    "make demo": "it installs from the network; test_install.py runs the demo from a wheel",
    "pipx install .": "it installs from the network; test_tutorial.py installs the wheel",
    "imp init --yes --with pi,browser": "it installs from the network",
    "cd shop && npm run dev": "it needs packages from the network, and never ends",
    **dict.fromkeys(
        (
            "pipx install --force '.[cluster]'",
            "imp cluster start --address 192.168.1.5",
            "ssh worker mkdir -p .config/imp/cluster",
            "scp ~/.config/imp/cluster/key.pem worker:.config/imp/cluster/",
            "imp cluster join 192.168.1.5",
            "imp goal --cluster",
        ),
        "it takes two machines; test_cluster.py does the same between network namespaces",
    ),
}

# Commands that exit with 1 when all goes as the page says. Every other must exit with 0.
EXITS_WITH_1 = {'imp run "add CSV export" --no-land'}

# Commands that need a terminal: what to wait for there, and the keys to press then.
INTERACTIVE = {
    "imp": [("Runs", b"q")],
    "imp tui --tab runs": [("Runs", b"q")],
    "imp tui --tab pi": [("Sessions", b"q")],
    "imp tui --tab chat": [("Talk to Pi", b"\t"), ("", b"q")],
    "imp goal PRD.md": [("Approve", b"y\n")],
    "imp map ai-docs/PRD.md": [("Approve this plan", b"y\n")],
}

# Other tests that read examples from a page and run them. Each example is a page and some of its words.
_OTHER_TESTS = {
    "docs/test_tutorial.py::test_it_works_as_written_from_a_wheel_in_a_fresh_home": [("tutorial.md", "")],
    "e2e/test_flow.py::test_the_example_in_the_docs": [("custom-workflows.md", "def careful")],
    "e2e/test_super_dev.py::test_the_docs_compose_a_workflow_of_some_stages": [
        ("custom-workflows.md", "def specified")
    ],
    "e2e/test_improve.py::test_the_example_in_the_docs_with_a_python_measure_and_a_locked_input": [
        ("improve.md", "imp run improve")
    ],
    "e2e/test_check_services.py::test_the_manuals_postgresql_gives_each_task_an_empty_database_of_its_own": [
        ("workspaces.md", "initdb")
    ],
    "server/test_serve.py::test_the_manuals_examples": [
        *(("server.md", words) for words in ("openssl", "curl -N", "ws_connect", "-X PUT")),
        *(("knowledge.md", words) for words in ("imp provider add", "codex mcp add")),
        ("chat.md", "import Conversations"),
        ("tools.md", "imp mcp --trust"),
    ],
    "server/test_own_code.py::test_a_function_is_a_tool_and_a_route": [
        ("tools.md", "PRICES = "),
        ("tools.md", "def shout"),
    ],
    "runtime/chat/tools/test_databases.py::test_postgresql_is_only_read_even_by_a_user_who_may_write": [
        ("tools.md", "CREATE ROLE")
    ],
}
ELSEWHERE = {place: test for test, places in _OTHER_TESTS.items() for place in places}

# Blocks that show something, and are nothing to run.
PICTURES = {("architecture.md", "RunResult, and a commit")}
