from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.chat.knowledge import documents, memory
from runtime.chat.knowledge.search import read, search
from runtime.config.machine import machine_file
from runtime.git.home import home_of
from runtime.project import Project
from runtime.trace import foreign
from tests.support.json_server import json_server
from tests.support.project import Sandbox
from tests.support.trace import Writer


@pytest.fixture
def box(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.roster(knowledge={"folders": ["docs", "imp", "../out"]})
    box.write(
        {
            "ai-docs/PRD.md": "\ufeff# Tally\r\n\r\n## Pricing\r\n\r\nA café pays monthly.\r\n",
            "docs/ops.md": "# Backups\n\nThey run at night, with the password hunter2hunter2.\n",
            ".env": "DB_PASSWORD=hunter2hunter2\n",
        }
    )
    box.project = Project(box.root)
    return box


def test_search_finds_passages_and_follows_the_files(box):
    hit = search(box.project, 'which CAFES "pay AND (')[0]
    assert hit[:3] == ("ai-docs/PRD.md", 3, "Pricing") and "monthly" in hit.text
    assert "hunter2" not in search(box.project, "backup")[0].text + read(box.project, "./docs/ops.md")
    box.write({"docs/ops.md": "Restores are tested."})
    (box.root / "ai-docs/PRD.md").unlink()
    assert search(box.project, "backup pricing") == search(box.project, "") == []
    assert search(box.project, "restore")[0].path == "docs/ops.md"


def test_only_the_projects_documents_can_be_read(box):
    hidden = ["../out/far.md", "docs/key.json", "imp/data/holdout/probe.txt", "src/notes.md", ".private/a.md"]
    box.write({".gitignore": "key.json\n", **dict.fromkeys(hidden, "needle")})
    (box.root / "ai-docs/link.md").symlink_to(box.out / "far.md")
    (box.root / "ai-docs/env.txt").symlink_to(box.root / ".env")
    assert search(box.project, "needle") == []
    for path in [*hidden, "ai-docs/link.md", "ai-docs/env.txt", "ai-docs/../.env", "imp/fia.config.yaml"]:
        with pytest.raises(ImpError, match="not one of"):
            read(box.project, path)


@given(st.lists(st.sampled_from(["# Title", "```", "", "word", "long " * 900])).map("\n".join))
def test_passages_hold_the_whole_document_in_bounded_pieces(document):
    found = documents.passages(document)
    assert "".join(each.text for each in found).split() == document.split()
    assert all(len(each.text) <= 3000 for each in found)


def test_embeddings_rank_by_meaning_and_are_asked_for_once(box, monkeypatch):
    asked = []

    def embeddings(body, headers):
        asked.extend(body["input"])
        vectors = [[1, 0] if "pays" in each or "money" in each else [0, 2] for each in body["input"]]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return {"data": data[::-1]} if headers["Authorization"] == "Bearer dummy" else 401

    with json_server({"/v1/embeddings": embeddings}) as url:
        machine_file().parent.mkdir(parents=True)
        machine_file().write_text(f"embeddings: {{url: '{url}/v1', model: small, key_env: DUMMY}}")
        with pytest.raises(ImpError, match="status 401"):
            search(box.project, "money")
        monkeypatch.setenv("DUMMY", "dummy")
        assert search(box.project, "money")[0].heading == "Pricing" and "hunter2" not in str(asked)
        asked.clear()
        assert search(box.project, "sleep")[0].heading != "Pricing" and asked == ["sleep"]


def test_memory_is_private_bounded_and_loses_nothing_to_other_writers(box, monkeypatch):
    monkeypatch.setattr(memory, "MOST_MEMORIES", 9)
    first = memory.remember(box.project, "Deploys use hunter2hunter2")
    assert memory.remember(box.project, " Deploys use hunter2hunter2 ") == first
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: memory.remember(box.project, f"Fact {number}"), range(8)))
    for note in ("One too many", "", "x" * 2001):
        with pytest.raises(ImpError):
            memory.remember(box.project, note)
    assert len(memory.recall(box.project)) == 9 and memory.recall(box.project, "deploy") == [first]
    file = home_of(box.project) / "memory/memory.db"
    file.rename(home_of(box.project) / "memory.db")  # where 0.1 kept it
    assert len(memory.recall(box.project)) == 9
    assert file.stat().st_mode & 0o777 == 0o600 and b"hunter2" not in file.read_bytes()
    assert memory.forget(box.project, first.id) and memory.recall(box.project, "deploy") == []


def test_sql_on_the_trace_only_reads_and_is_capped(box, monkeypatch):
    db = box.project.db
    writer = Writer(db, box.project.sessions / "one", lambda value: value)
    writer.emit("run_start", "fda_build", request="Add sub", pid=0)
    writer.close()
    before = db.read_bytes()
    for sql in (
        "DELETE FROM sessions",
        "WITH a AS (SELECT 1) DELETE FROM sessions",
        "PRAGMA query_only = OFF",
        f"ATTACH '{box.out}/other.db' AS other",
        f"VACUUM INTO '{box.out}/other.db'",
        "SELECT 1; DROP TABLE events",
        "SELECT zeroblob(1000000000)",
    ):
        with pytest.raises(ImpError, match="refused"):
            foreign.select(db, sql)
    assert db.read_bytes() == before and not (box.out / "other.db").exists()
    assert foreign.select(db, "SELECT request AS r FROM sessions") == (["r"], [["Add sub"]], False)
    assert ["pid"] in foreign.select(db, "SELECT key FROM events, json_each(payload_json)").rows
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT %s FROM n"
    table = foreign.select(db, endless % "i")
    assert (len(table.rows), table.truncated) == (200, True)
    monkeypatch.setattr(foreign, "MOST_SECONDS", 0.05)
    with pytest.raises(ImpError, match="the limit"):
        foreign.select(db, endless % "count(*)")
