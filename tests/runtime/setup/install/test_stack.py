import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.plan.read import read_plan
from runtime.plan.stack import choices, document
from runtime.plan.stack.catalog import LAYERS, RULES, TECHNOLOGIES, UNSEEN, label_of
from runtime.plan.stack.detect import detect_stack
from tests.support.machine import write
from tests.support.tools import FIXTURES

STACKS = st.fixed_dictionaries(
    {
        name: st.sampled_from([*layer.options, "later", "none", "other:Rust, Axum", "other:C++ (17)"])
        for name, layer in LAYERS.items()
    }
)


def test_the_catalog_names_only_what_it_has():
    assert {option for layer in LAYERS.values() for option in layer.options} == TECHNOLOGIES.keys()
    for rule in RULES:
        for layer, choice in (
            rule.because or rule.unless,
            (rule.layer, rule.becomes),
            (rule.layer, rule.choice),
        ):
            assert choice in (*LAYERS[layer].options, "later", "none", "")


def test_aliases_labels_and_free_text_are_read_in_any_case():
    typed = "Banco=Supabase, storage=supabase-storage,automações=depois,backend=other:Rust, Axum,ui=Next.js"
    assert choices.parse(typed) == {
        "database": "supabase",
        "blob": "supabase-storage",
        "automations": "later",
        "backend": "other:Rust, Axum",
        "frontend": "nextjs",
    }


@pytest.mark.parametrize(
    ("typed", "layer", "becomes"),
    [
        ("backend=convex,db=neon", "database", "convex"),
        ("backend=convex,orm=drizzle", "orm", "none"),
        ("backend=convex,auth=better-auth", "auth", "later"),
        ("backend=later,db=neon", "database", "later"),
        ("backend=later,orm=prisma", "orm", "later"),
        ("backend=hono,db=convex", "database", "later"),
        ("backend=hono,orm=none", "orm", "later"),
        ("backend=hono,blob=convex-storage", "blob", "later"),
        ("db=neon,blob=supabase-storage", "blob", "later"),
    ],
)
def test_a_choice_that_a_rule_overrides_is_reported(typed, layer, becomes):
    chosen = choices.parse(typed)
    stack, overridden = choices.settle({}, chosen)
    assert (
        stack[layer] == becomes
        and list(overridden) == [layer]
        and label_of(chosen[layer]) in overridden[layer]
    )


def test_rules_leave_alone_what_a_project_already_has():
    base = {"backend": "convex", "auth": "better-auth"}
    assert choices.settle(base, {"deploy": "vercel"}) == ({**base, "deploy": "vercel"}, {})
    assert choices.settle({"backend": "later"}, {"database": "neon"}).stack["database"] == "neon"


@given(STACKS, STACKS)
def test_any_stack_is_read_back_from_its_flag_and_from_its_document(first, second):
    assert choices.parse(choices.spell(first)) == first
    text = document.new_document(first)
    changed = document.with_choices(text, second)
    assert document.read_choices(text) == first and document.read_choices(changed) == second
    headings = [
        sorted(line for line in each.splitlines() if line[:3] == "###")
        for each in (changed, document.new_document(second))
    ]
    assert headings[0] == headings[1]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (
            {
                "package.json": "{}",
                "apps/web/package.json": "\ufeff"
                + json.dumps({"dependencies": {"react": "", "next": "", "convex": ""}}),
                "examples/a/package.json": '{"dependencies": {"prisma": ""}}',
                "apps/web/vercel.json": "{}",
            },
            {
                "frontend": "Next.js",
                "backend": "Convex",
                "database": "Convex",
                "deploy": "Vercel",
                "other": "Node.js",
            },
        ),
        (
            {
                "requirements.txt": "# flask\r\nDjango>=5\r\npsycopg2_binary==2\r\n",
                "pyproject.toml": "[broken",
            },
            {"backend": "Django", "database": "PostgreSQL", "orm": "Django ORM", "other": "Python"},
        ),
        (
            {"go.mod": "require (\n\tgithub.com/jackc/pgx/v5 v5.1.0\n\tgorm.io/gorm v1.0.0 // indirect\n)\n"},
            {"database": "PostgreSQL", "other": "Go"},
        ),
        ({"Cargo.toml": '[dependencies]\naxum = "0.8"\n'}, {"backend": "Axum", "other": "Rust"}),
    ],
)
def test_an_existing_stack_is_detected(root, files, found):
    write(root, files)
    assert {
        layer: label_of(choice) for layer, choice in detect_stack(root).items() if choice != UNSEEN
    } == found


def test_a_later_stack_flag_changes_only_its_rows_and_the_block(imp, root):
    text = (FIXTURES / "impactus-project/ai-docs/stack.md").read_text() + "- [ ] Deploy: where?\n"
    write(root, {"ai-docs/stack.md": "\ufeff" + text.replace("\n", "\r\n")})
    imp("init", "-y")
    assert "Not decided: Deploy." in (root / "AGENTS.md").read_text()
    imp("init", "-y", "--stack", "deploy=vercel,auth=other:Passkeys")
    wanted = text.replace("◌ decide later | — |", "Vercel | — |\n| Auth | Passkeys | — |").replace(
        "[ ] Dep", "[x] Dep"
    )
    assert (
        (root / "ai-docs/stack.md").read_bytes().decode().startswith("\ufeff" + wanted.replace("\n", "\r\n"))
    )
    assert [layer.choice for layer in read_plan(root).stack if not layer.decided] == ["Pick a host"]
    assert (
        "- Database: SQLite\n- Deploy: Vercel\n- Auth: Passkeys\n\nThe details"
        in (root / "AGENTS.md").read_text()
    )


def test_a_document_with_no_table_is_kept_and_takes_no_choice(imp, root):
    write(root, {"ai-docs/stack.md": "We use COBOL.\n"})
    assert "ai-docs/stack.md" in imp("init", "-y")["kept"]
    with pytest.raises(ImpError, match="no table"):
        imp("init", "-y", "--stack", "db=neon")
    write(root, {"ai-docs/stack.md": "\n"})
    assert "ai-docs/stack.md" in imp("init", "-y", "--stack", "db=neon")["written"]
