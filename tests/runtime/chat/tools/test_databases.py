import json
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.chat.tools.databases import query
from runtime.config.machine import machine_file
from runtime.project import Project
from runtime.trace import foreign
from tests.support.manual import example
from tests.support.tools import need

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT %s FROM n"
ORDERS = """
    CREATE TABLE orders (id int, note text);
    INSERT INTO orders VALUES (1, 'delete me'), (2, 'hunter2hunter2');
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".env").write_text("PASSWORD=hunter2hunter2\n")
    return Project(tmp_path)


def name(project, **databases):
    listed = {key: {"project": str(project.root), **each} for key, each in databases.items()}
    write_private(machine_file(), json.dumps({"databases": listed}))


async def reads_only(project, monkeypatch, *more):
    writes = (
        "DELETE FROM orders",
        "DELETE FROM orders RETURNING id",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "SELECT 1; DELETE FROM orders",
        "COMMIT; DROP TABLE orders",
        "CREATE TEMP TABLE mine AS SELECT 1",
    )
    for sql in (*writes, *more, "SELECT '\0'"):
        with pytest.raises(ImpError, match="was refused"):
            await query(project, sql)
    assert await query(project, "/* update */ SELECT id, note, id FROM orders ORDER BY 1 DESC;") == {
        "columns": ["id", "note", "id"],
        "rows": [[2, "[masked]", 2], [1, "delete me", 1]],
        "truncated": False,
    }
    endless = await query(project, COUNTING % f"i, '{'x' * 3000}' -- a comment\n")
    assert endless["truncated"] and endless["rows"][199:] == [[200, "x" * 2000 + "[… cut]"]]
    monkeypatch.setattr(foreign, "MOST_SECONDS", 0.1)
    with pytest.raises(ImpError, match=r"over 0\.1 s"):
        await query(project, COUNTING % "count(*)")


async def test_sqlite_is_only_read(project, monkeypatch):
    file, other = project.root / "shop #1.db", project.root / "other.db"
    with closing(sqlite3.connect(file)) as db:
        db.executescript(f"{ORDERS} CREATE TABLE wide ({', '.join(f'c{n}' for n in range(150))});")
        db.executescript("CREATE VIRTUAL TABLE help USING fts5(body); INSERT INTO help VALUES ('red kite')")
    before = file.read_bytes()
    name(project, shop={"file": file.name})
    assert (await query(project, "SELECT body, 9e999 FROM help('kite')"))["rows"] == [["red kite", "inf"]]
    more = f"ATTACH '{other}' AS other", f"VACUUM INTO '{other}'", "PRAGMA user_version = 7"
    await reads_only(project, monkeypatch, *more)
    assert file.read_bytes() == before and not other.exists()


async def test_a_database_is_one_projects_and_a_mistake_is_named(project, tmp_path_factory):
    name(project, gone={"file": "gone.db"}, text={"file": ".env"})
    for database, cause in (("", "gone, text"), ("gone", "no database at"), ("text", "not a database")):
        with pytest.raises(ImpError, match=cause):
            await query(project, "SELECT 1", database)
    with pytest.raises(ImpError, match="This project has no database"):
        await query(Project(tmp_path_factory.mktemp("clone")), "SELECT 1", "text")
    for wrong in ({}, {"url": "mysql://me:my-password@db/shop"}, {"file": "a.db", "project": "."}):
        name(project, shop=wrong)
        with pytest.raises(ImpError, match=r"databases\.shop.*give") as told:
            await query(project, "SELECT 1")
        assert "my-password" not in str(told.value)
    assert not (project.root / "gone.db").exists()


@pytest.fixture
def postgres():
    """The folder of a new server's socket. It listens on no port."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql/bin"))
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)

        def run(program, *args):
            argv = [need(str(programs / program)), "-D", f"{folder}/data", *args]
            subprocess.run(argv, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=boss", "--no-locale", "--encoding=UTF8")
        run("pg_ctl", "-l", "log", "-o", f"-k {folder} -h '' -F", "start")
        try:
            yield folder
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.mark.slow
async def test_postgresql_is_only_read_even_by_a_user_who_may_write(project, postgres, monkeypatch):
    def use(user):
        name(project, shop={"url": f"postgresql://{user}@/postgres?host={postgres}"})

    setup = f"""{ORDERS} CREATE SEQUENCE tickets;
        CREATE FUNCTION wipe() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM orders; SELECT 1';
        CREATE ROLE app LOGIN IN ROLE pg_read_all_data, pg_write_all_data;
        CREATE ROLE deputy LOGIN NOINHERIT IN ROLE boss;
        {example("tools.md", "CREATE ROLE")}"""
    subprocess.run([need("psql"), "-Xq", "-h", postgres, "-U", "boss", "-c", setup, "postgres"], check=True)
    for user, cause in (("boss", "administrator"), ("deputy", "administrator"), ("nobody", "not reached")):
        use(user)
        with pytest.raises(ImpError, match=cause):
            await query(project, "SELECT 1")
    use("reader")
    kinds = "SELECT count(*), 1.50, true, NULL, date '2020-01-02', '{\"a\": 1}'::json FROM orders"
    assert (await query(project, kinds))["rows"] == [[2, "1.50", True, None, "2020-01-02", '{"a": 1}']]
    use("app")
    more = (
        "SELECT wipe()",
        "SELECT nextval('tickets')",
        "SELECT set_config('transaction_read_only', 'off', true), wipe()",
        "SELECT * INTO mine FROM orders",
        "SELECT * FROM orders FOR UPDATE",
        "EXPLAIN ANALYZE DELETE FROM orders",
        "SELECT $1::int",
    )
    await reads_only(project, monkeypatch, *more)
    with pytest.raises(ImpError, match=r"over 0\.1 s"):
        await query(project, "SELECT set_config('statement_timeout', '0', false), pg_sleep(5)")
