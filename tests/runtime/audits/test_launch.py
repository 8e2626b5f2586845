import json

import pytest

from runtime.audits.checks import run_checks
from runtime.audits.launch.report import SECTIONS, launch_report
from tests.support.keys import key
from tests.support.plans import task_file

CHECKS = {check.id: check for checks in SECTIONS.values() for check in checks}
COMMIT = "git add -A; git commit -qm Change --allow-empty"
REMOTE = 'git init -q --bare "$OUT/remote"; git remote add origin "$OUT/remote"'
LOG, PROD = "ai-docs/launch.md", ".env.production.local"
BUTTON, HOOK = "src/components/Button.tsx", "app/api/webhooks/clerk/route.ts"
LIBRARY = '[project]\nname = "cents"\nversion = "1.0"\ndependencies = ["httpx"]\n'


def using(*packages, **more):
    return {"package.json": json.dumps({"dependencies": dict.fromkeys(packages, "1"), **more})}


def stack(*rows):
    lines = "".join(f"| {row} |\n" for row in rows)
    return {"ai-docs/stack.md": f"## Summary\n\n| Layer | Choice | Local docs |\n|---|---|---|\n{lines}"}


def registry(status):
    return {
        "ai-docs/components/registry.md": f"| Button | a | custom | — | — | — | {status} | default | Any |\n"
    }


def clerk_keys(kind):
    return f"NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY={key('pk_live_')}\nCLERK_SECRET_KEY={key(f'sk_{kind}_')}\n"


NEXT, CLERK, CONVEX = using("next"), using("next", "@clerk/nextjs"), using("convex", "@clerk/nextjs")
PAGE = {"ai-docs/wiki/a.md": "---\nsources: a.py\n---\n", "a.py": ""}
DONE = {"ai-docs/milestones.md": "## M1 — First\nStatus: done\n"}

# Each step changes the project, and says how the check must then read. None: it does not apply.
STORIES = {
    "git_repo": [({}, "fail"), (COMMIT, "pass"), ("rm -rf .git", "fail")],
    "clean_tree": [({}, "unknown"), (COMMIT, "pass"), ({"a": ""}, "fail")],
    "git_remote": [(COMMIT, "fail"), (REMOTE, "pass")],
    "pushed": [(COMMIT, "skip"), (REMOTE, "fail"), ("git push -q origin HEAD", "pass"), (COMMIT, "fail")],
    "ci_workflow": [({}, "fail"), ({".github/workflows/ci.yml": ""}, "pass")],
    "ci_green": [({}, "skip"), ({".gitlab-ci.yml": ""}, "unknown")],
    "open_tasks": [
        ({}, "skip"),
        (task_file(1, "done") | task_file(2, "deferred"), "pass"),
        (task_file(3), "fail"),
        ({"ai-docs/todos/issues/03-step.md": b"\xff"}, "unknown"),
    ],
    "tasks_deferred": [({}, None), (task_file(1, "done"), "pass"), (task_file(2, "deferred"), "fail")],
    "stack_decided": [
        ({}, "skip"),
        ({"ai-docs/stack.md": "Some Python."}, "unknown"),
        (stack("Deploy | ◌ decide later"), "fail"),
        (stack("Deploy | not used"), "pass"),
    ],
    "production_runbooks": [
        (stack("Backend | Hono | `ai-docs/apis/hono.md`"), "fail"),
        ({"ai-docs/apis/hono.md": "# Hono\n\n## Production\n\n## More\nText\n"}, "fail"),
        ({"ai-docs/apis/hono.md": "\ufeff# Hono\r\n\r\n## PRODUÇÃO\r\nDeploy it.\r\n"}, "pass"),
    ],
    "test_credentials": [
        (stack("Auth | none"), None),
        (CLERK, "fail"),
        ({"ai-docs/test-credentials.md": "| Role | Email |\n|---|---|\n| admin | {{email}} |\n"}, "fail"),
        ({"ai-docs/test-credentials.md": "| Role | Email |\n|---|---|\n| admin | a@example.com |\n"}, "pass"),
    ],
    "quality_scripts": [
        (using(scripts={"test": "jest"}), "fail"),
        (using(scripts={"test": "jest", "lint": "eslint ."}), "pass"),
        (using("next", scripts={"test": "jest", "lint": "eslint ."}), "fail"),
        ({"package.json": "{"}, "unknown"),
    ],
    "docs_sync": [
        (stack("Database | Neon"), None),
        ({"db/schema.ts": "a"}, "unknown"),
        (COMMIT, "pass"),
        (f"echo b > db/schema.ts; {COMMIT}", "fail"),
    ],
    "theme_tokens": [
        ({BUTTON: '<a href="#faded" />'}, "pass"),
        ({BUTTON: '<a class="bg-[#f00]" />'}, "fail"),
    ],
    "registry_seeded": [({}, None), ({BUTTON: ""}, "fail"), (registry("installed"), "pass")],
    "registry_planned": [(registry("Planned"), "fail"), (registry("installed"), "pass")],
    "wiki_fresh": [
        ({"ai-docs/wiki/README.md": "How to write a page."}, "skip"),
        (PAGE, "fail"),
        ("imp wiki --stamp", "pass"),
        ({"ai-docs/wiki/b.md": "No sources."}, "unknown"),
    ],
    "spec_diagrams": [
        ({"ai-docs/specs/0001-a.md": "# A\n"}, "fail"),
        ({"ai-docs/specs/0001-a.md": "# A\n```mermaid\nflowchart TD\n```\n"}, "pass"),
    ],
    "qa_evidence": [
        (DONE, None),
        (
            NEXT | {"ai-docs/qa/M11-a.md": "- Status: passed", "ai-docs/qa/M1-b.md": "- Status: failed"},
            "fail",
        ),
        ({"ai-docs/qa/c.md": "- Status: passed\n- Scope: M1\n"}, "pass"),
    ],
    "env_tracked": [
        ({".env.example": "A=1", ".envrc": "use flake"}, "pass"),
        ({"web/.env.local": "A=1"}, "fail"),
        ({".gitignore": ".env.local"}, "pass"),
        (f"git add -f web/.env.local; {COMMIT}", "fail"),
    ],
    "env_example": [
        ({}, "skip"),
        ({".env": "A=1\nB=2"}, "fail"),
        ({".env.example": "A="}, "fail"),
        ({".env.example": "A=\nB="}, "pass"),
    ],
    "public_secrets": [
        ({".gitignore": ".env*", ".env": clerk_keys("live")}, "pass"),
        ({".env": f"NEXT_PUBLIC_PAY={key('sk_live_')}"}, "fail"),
        ({".env": "VITE_ADMIN_PASSWORD=a"}, "fail"),
    ],
    "security_l1": [
        ({"a.py": "a"}, "pass"),
        ({"a.py": "a".encode("utf-16")}, "unknown"),
        ({"b.py": "eval(a)"}, "fail"),
    ],
    "scan_coverage": [({"a.py": ""}, None), ({"a.go": ""}, "unknown")],
    "dangerous_html": [
        (NEXT | {BUTTON: ""}, "pass"),
        ({BUTTON: "<a dangerouslySetInnerHTML={a} />"}, "fail"),
    ],
    "convex_wrappers": [
        (CONVEX | {"convex/a.ts": "export const a = query({})"}, "fail"),
        ({"convex/a.ts": "export const a = authedQuery({})"}, "pass"),
    ],
    "webhook_signature": [
        (NEXT, None),
        ({HOOK: "export async function POST() {} // verify this one day"}, "fail"),
        ({HOOK: "export async function POST(a) { await verifyWebhook(a) }"}, "pass"),
    ],
    "package_metadata": [
        ({"pyproject.toml": LIBRARY}, "fail"),
        ({"pyproject.toml": f'{LIBRARY}description = "Money"', "README.md": "", "LICENCE": ""}, "pass"),
        ({"pyproject.toml": "["}, "unknown"),
    ],
    "release_tag": [({"pyproject.toml": LIBRARY}, "unknown"), (COMMIT, "fail"), ("git tag v1.0", "pass")],
    "vercel_linked": [
        (using("next", "@vercel/og"), None),
        (stack("Deploy | Vercel"), "fail"),
        ({".vercel/project.json": "{}"}, "pass"),
    ],
    "deploy_target": [({"requirements.txt": "FastAPI[all]>=1"}, "fail"), ({"fly.toml": ""}, "pass")],
    "convex_deploy_build": [
        (CONVEX, "fail"),
        ({"vercel.json": '{"buildCommand": "npx convex deploy"}'}, "pass"),
    ],
    "convex_dev_deployment": [
        (CONVEX, "unknown"),
        ({".env.local": "CONVEX_DEPLOYMENT=prod:a"}, "fail"),
        ({".env.local": "CONVEX_DEPLOYMENT=dev:a # team: b"}, "pass"),
    ],
    "convex_production": [
        (CONVEX | {PROD: 'CONVEX_DEPLOY_KEY=""'}, "unknown"),
        ({PROD: "CONVEX_DEPLOY_KEY=dev:a"}, "fail"),
        ({PROD: "CONVEX_DEPLOY_KEY=prod:a"}, "pass"),
    ],
    "clerk_live_keys": [
        (CLERK | {".env.local": clerk_keys("test")}, "unknown"),
        ({PROD: clerk_keys("test")}, "fail"),
        ({".vercel/.env.production.local": clerk_keys("live")}, "pass"),
    ],
    "clerk_webhook_secret": [
        (CLERK, None),
        ({HOOK: "export async function POST() {}"}, "unknown"),
        ({PROD: "CLERK_WEBHOOK_SIGNING_SECRET=todo"}, "fail"),
        ({PROD: f"CLERK_WEBHOOK_SIGNING_SECRET={key('whsec_')}"}, "pass"),
    ],
    "final_domain": [
        (NEXT, "unknown"),
        ({PROD: "NEXT_PUBLIC_APP_URL=https://tabsplit.vercel.app"}, "fail"),
        ({LOG: "Production URL: http://tabsplit.example"}, "fail"),
        ({LOG: "- **Production URL:** <https://tabsplit.example/>"}, "pass"),
    ],
    "automations_runbook": [
        (stack("Automations | None (in-app scheduling)"), None),
        (stack("Automations | Modal | —"), "fail"),
        ({"ai-docs/apis/modal.md": "## Production\n`modal deploy`"}, "pass"),
    ],
    "error_monitoring": [
        (using("express", files=["lib"]), None),
        (NEXT, "fail"),
        (using("next", "@sentry/nextjs"), "pass"),
    ],
    "database_backup": [
        (NEXT, None),
        (using("next", "pg") | {LOG: "Restore rehearsed: not yet"}, "fail"),
        ({LOG: "# Log\rRestore rehearsed: 2026-03-02"}, "pass"),
    ],
}


def test_every_check_has_a_story():
    assert STORIES.keys() == CHECKS.keys()


@pytest.mark.parametrize("name", STORIES)
def test_check(site, name):
    for change, status in STORIES[name]:
        findings = run_checks(site.change(change).facts, [CHECKS[name]])
        assert [each.status for each in findings] == [status] * bool(status), (change, findings)
        assert all(each.fix for each in findings if each.status == "fail")


def test_a_python_library_is_asked_for_no_host(site):
    site.write({"pyproject.toml": LIBRARY, "tests/app/requirements.txt": "flask", "cents.py": ""})
    site.write(stack("Frontend | Textual", "Auth | none found", "Deploy | PyPI"))
    site.commit()
    done = site.imp("launch-check", "--strict")
    assert not [
        word for word in ("vercel", "clerk", "convex", "domain", "backup") if word in done.stdout.lower()
    ]
    assert all(title in done.stdout for title in SECTIONS)
    for tag, rung in (
        ("", "local"),
        ("v0.10.1", "beta"),
        ("v1.0.0-rc.1", "beta"),
        ("cents-1.0.0", "production"),
    ):
        site.sh(f"{COMMIT}; git tag {tag}")
        assert launch_report(site.facts).data["rung"] == rung


def test_a_service_climbs_the_rungs(site):
    steps = [
        (CLERK | {".gitignore": ".env*\n.vercel"}, "local"),
        ({".vercel/project.json": "{}"}, "beta"),
        ({LOG: "Production URL: https://tabsplit.example"}, "beta"),
        ({PROD: clerk_keys("live")}, "production"),
        ({"package.json": "{"}, "unknown"),
    ]
    assert [launch_report(site.change(files).facts).data["rung"] for files, _ in steps] == [
        each[1] for each in steps
    ]


def test_strict_fails_on_a_blocker_that_failed_or_could_not_be_checked(site):
    site.change(CLERK).commit()
    assert launch_report(site.facts).ok  # though production's keys are unknown
    site.change({"a.py": "a".encode("utf-16")}).commit()
    assert site.json("launch-check", "--strict", code=1)["summary"]["blockers"] == 0
    site.change({"a.py": "", ".env": clerk_keys("live")}).commit()
    before = site.everything()
    report = site.json("launch-check")
    failed = {
        each["id"]: each
        for each in report["checks"]
        if (each["level"], each["status"]) == ("blocker", "fail")
    }
    assert failed.keys() == {"env_tracked", "security_l1"} and report["summary"]["blockers"] == 2
    assert key("") not in json.dumps(report) and site.everything() == before
    site.change(failed["env_tracked"]["command"]).commit()
    assert launch_report(site.facts).ok and (site.root / ".env").exists()
