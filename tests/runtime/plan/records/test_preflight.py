import os

import pytest

from runtime.base.errors import ImpError
from runtime.plan.records.env import needed_keys
from runtime.plan.stack.catalog import RECOMMENDED, technologies_of
from runtime.plan.stack.document import new_document
from tests.support.plans import copy_sample, task_file, write
from tests.support.stacks import stack_file

CLERK = ["NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY", "CLERK_SECRET_KEY"]


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in os.environ.keys() - {"HOME", "PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    "layers, names",
    [
        ({"Frontend": "**Next.js** (App Router)", "Auth": "[Clerk](https://clerk.com)"}, CLERK),
        (
            {"Frontend": "React + Vite", "Backend": "Convex", "DB": "Convex"},
            ["CONVEX_DEPLOYMENT", "VITE_CONVEX_URL"],
        ),
        ({"Database": "Neon", "Auth": "better-auth"}, ["DATABASE_URL", "BETTER_AUTH_SECRET"]),
        ({"Database": "Supabase Postgres"}, ["SUPABASE_URL", "SUPABASE_ANON_KEY"]),
        ({"Database": "Supabase", "ORM": "Drizzle"}, ["DATABASE_URL"]),
        (
            {
                "Database": "SQLite (Postgres later)",
                "Auth": "none, not Clerk",
                "Backend": "◌ decide later: Convex?",
            },
            [],
        ),
        ({"Database": "SQLite — no Postgres", "Auth": "Our own, instead of Clerk"}, []),
    ],
)
def test_the_keys_follow_what_the_stack_has_decided(project, layers, names):
    write(project.root, stack_file(**layers))
    assert [key.name for key in needed_keys(project.root)] == names


@pytest.mark.parametrize(
    "changed", [{}, {"backend": "hono", "database": "supabase", "orm": "drizzle", "auth": "better-auth"}]
)
def test_it_asks_for_no_variable_that_the_installer_has_not_named(project, changed):
    stack = RECOMMENDED | changed
    write(project.root, {"ai-docs/stack.md": new_document(stack)})
    named = {name for each in technologies_of(stack).values() for name in each.env}
    assert {key.name for key in needed_keys(project.root)} == named - {"BETTER_AUTH_URL"} != set()


def test_it_fails_until_the_keys_are_real_and_never_shows_a_value(project, imp, monkeypatch):
    write(project.root, stack_file(Frontend="Next.js", Auth="Clerk"))
    write(project.root, {".env.example": f"{CLERK[0]}=hush-1", ".env": "CLERK_SECRET_KEY=hush-2\nhush 3 '\n"})
    for local in ("CLERK_SECRET_KEY=", "CLERK_SECRET_KEY=sk_test_...\nVITE_CLERK_PUBLISHABLE_KEY=hush-4"):
        write(project.root, {".env.local": local})
        assert imp("env-check", "--json", code=1)["missing"] == CLERK
    said = imp("env-check", code=1)
    assert "CLERK_SECRET_KEY is missing" in said and "Clerk's dashboard" in said
    write(project.root, {".env.local": "\ufeffexport CLERK_SECRET_KEY = 'hush-5' # ours\r\n"})
    monkeypatch.setenv(CLERK[0], "hush-6")
    report = imp("env-check", "--json")
    assert [key["found_in"] for key in report["keys"]] == ["environment", ".env.local"]
    assert "hush" not in f"{said}{report}{imp('env-check')}"


def test_a_file_that_cannot_be_read_is_named_and_no_stack_passes(project, imp):
    write(project.root, {".env.local": "DATABASE_URL=hush".encode("utf-16")})
    assert "Nothing to check" in imp("env-check")
    write(project.root, stack_file(Database="PostgreSQL"))
    with pytest.raises(ImpError, match=r"^\.env\.local:1: This is not UTF-8"):
        imp("env-check")
    write(project.root, {"ai-docs/stack.md": b"\xff"})
    with pytest.raises(ImpError, match=r"stack\.md:1"):
        imp("env-check")


@pytest.mark.parametrize(
    "files, mode",
    [
        ({"src/app.js": "a starter"}, "greenfield"),
        ({"ai-docs/PRD.md": "# PRD\n\nIt is for {{who}}.\n"}, "greenfield"),
        ({"ai-docs/prd.md": "\ufeff---\r\na: b\r\n---\r\n# PRD\r\n<!-- write here -->\r\n"}, "greenfield"),
        ({"PRD.md": "Mails greet with `{{name}}`.\n```\n{{name}}\n```\n"}, "ideation"),
        ({"ai-docs/PRD.md": "Real.", "ai-docs/todos/task-master.md": "# Tasks\n"}, "ideation"),
        ({"ai-docs/PRD.md": "{{who}}", **task_file(1)}, "brownfield"),
        ({"ai-docs/map.yaml": ""}, "brownfield"),
        ({"ai-docs/PRD-as-built.md": ""}, "brownfield"),
    ],
)
def test_the_mode_follows_the_documents(project, imp, files, mode):
    write(project.root, files)
    assert imp("mode", "--json")["mode"] == mode


def test_the_sample_is_brownfield_and_needs_no_key(project, imp):
    copy_sample(project.root)
    assert imp("mode").startswith("brownfield: ") and imp("env-check", "--json")["keys"] == []
