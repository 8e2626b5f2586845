import json
import string

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.audits.facts import Facts
from runtime.audits.scan.rules import RULES
from runtime.audits.scan.search import LARGEST_SOURCE, scan
from runtime.audits.scan.source import Source
from runtime.audits.scan_report import sarif, scan_report
from runtime.project import Project
from tests.support.keys import key, noise
from tests.support.plans import write
from tests.support.tools import FIXTURES

FLASK = "from flask import Flask\n"
# rule → file → (what it must find, what it must not)
CASES = {
    "raw_sql_interpolation": {
        "db.ts": (
            [
                "db.query(`SELECT * FROM users WHERE id = ${id}`)",
                'db.execute("DELETE FROM users WHERE name = \'" + name + "\'")',
                "await prisma.$queryRawUnsafe(\n  `select * from t order by ${sort}`,\n)",
                "const q = `UPDATE t SET a = '${a}'`;\nawait pool.query<Row>(q);",
                "db.query(`SELECT * FROM ${req.params.table}`)",
                "const re = /['\"`]/; db.query(`INSERT INTO t VALUES (${a}, ${b})`)",
            ],
            [
                "db.query(sql`SELECT * FROM users WHERE id = ${id}`)",
                "db.query('SELECT * FROM users WHERE id = $1', [id])",
                "db.query('SELECT * FROM users ' + 'WHERE id = ?', [a + b])",
                "db.query(`SELECT ${columns} FROM ${table} WHERE id = ?`, [id])",
                "db.query(`SELECT * FROM t WHERE id IN (${ids.map(() => '?').join()})`, ids)",
                "db.query(`SELECT * FROM t WHERE a = 'x' ${more}`)",
                "db.query(`SELECT * FROM t WHERE a = $${values.length}`)",
                "log(`select a plan from the list = ${list}`)",
                "// db.query(`SELECT * FROM users WHERE id = ${id}`)",
            ],
        ),
        "db.py": (
            [
                'cur.execute(f"SELECT * FROM users WHERE id = {id}")',
                "cur.execute(\"SELECT * FROM users WHERE name = '%s'\" % name)",
                'cur.execute("SELECT * FROM {} WHERE id = {}".format(TABLE, id))',
                'cur.execute("SELECT * FROM users WHERE id = " + str(id))',
                'sql = (\n    "SELECT * FROM users "\n    f"WHERE id = {id}"\n)\ncur.execute(sql)',
                'session.execute(text(f"""\n  DELETE FROM t WHERE a LIKE \'%{a}%\'"""))',
            ],
            [
                'cur.execute("SELECT * FROM users WHERE id = %s", (id,))',
                'cur.execute(f"SELECT * FROM {table} WHERE kind = {KIND} AND id = {int(id)}")',
                'cur.execute(f"SELECT * FROM t WHERE id IN ({placeholders})", ids)',
                'cur.execute("UPDATE %s SET %s = %%s WHERE a = %s" % (table, column, quote(a)), [b])',
                'cur.execute("SELECT * FROM t WHERE id = %d" % id)',
                "cur.execute(\"SELECT * FROM t WHERE doc = '{a}'\")",
                'hint = f"SELECT * FROM t WHERE id = {id}"\nprint(hint)',
            ],
        ),
    },
    "jwt_decode_without_verify": {
        "user.js": (
            ["const user = jwt.decode(token)", "const user = jwtDecode(token) // verify later"],
            ["const { kid } = jwt.decode(token); jwt.verify(token, keys[kid])", "function jwtDecode(a) {}"],
        ),
        "user.py": (
            ['jwt.decode(token, options={"verify_signature": False})', "jwt.get_unverified_claims(token)"],
            [
                'jwt.decode(token, key, algorithms=["HS256"])',
                'jwt.decode(token, options={"verify_signature": False})\njwt.decode(token, key)',
            ],
        ),
    },
    "public_env_secret": {
        "env.ts": (
            [
                "process.env.NEXT_PUBLIC_STRIPE_SECRET_KEY",
                "import.meta.env.VITE_ADMIN_TOKEN",
                "process.env['PUBLIC_SIGNING_KEY']",
            ],
            [
                "process.env.NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY; process.env.VITE_FIREBASE_API_KEY",
                "process.env.NEXT_PUBLIC_POSTHOG_KEY; process.env.NEXT_PUBLIC_SUPABASE_ANON_KEY",
                "process.env.NEXT_PUBLIC_RESET_PASSWORD_URL; process.env.STRIPE_SECRET_KEY",
                "const PUBLIC_SIGNING_KEY = load(); warn('Never set NEXT_PUBLIC_DB_PASSWORD')",
            ],
        ),
        "env.py": (['os.environ["VITE_DB_PASSWORD"]'], ['os.environ["DB_PASSWORD"]', "PUBLIC_RSA_KEY = 1"]),
        ".env.example": (["NEXT_PUBLIC_JWT_SECRET="], ["JWT_SECRET=\n# NEXT_PUBLIC_JWT_SECRET="]),
    },
    "eval_usage": {
        "run.jsx": (
            ["eval(text)", "new Function('a', body)", "<p>Don't</p>\n{window.eval(text)}"],
            [
                "page.$eval(a); redis.eval(b); retrieval(c); 'eval(d)'; /* eval(e) */ g = /eval(f)/",
                "new Function('return this')(); eval('require')",
                "class A {\n  eval(scope) { return 1 }\n}",
                "`${a.map((b) => `eval(${b})`)} eval(c)`",
            ],
        ),
        "run.py": (
            ["eval(text)", "exec(code, scope)", "x = 1 if eval(a) else 2", "type A = int\nif eval(a): pass"],
            [
                "model.eval(); ast.literal_eval(a); app.exec(); cursor.exec(b)",
                '"""Never call\neval(text)."""  # nor exec(text)',
                "def eval(tree):\n    return eval(tree.left)",
                "class A:\n    def exec(self, a): ...",
            ],
        ),
    },
    "child_process_shell_true": {
        "run.mjs": (
            ["spawn(command, [], { shell: true })"],
            ["spawn(a, { shell: false })", "const layout = { shell: true }", "spawn(a, { noshell: true })"],
        ),
        "run.py": (
            ["subprocess.run(\n    command,\n    shell=True,\n)", 'os.system(f"ls {path}")'],
            [
                "subprocess.run(argv)\nlayout(shell=True)",
                "def run(command, shell=True): ...",
                'os.system("clear"); os.system("cls" if windows else "clear")',
            ],
        ),
    },
    "dangerous_html": {
        "post.tsx": (
            ["<div dangerouslySetInnerHTML={{ __html: post.body }} />"],
            [
                "<div dangerouslySetInnerHTML={{ __html: DOMPurify.sanitize(post.body) }} />",
                "<div dangerouslySetInnerHTML={{ __html: '<b>Hi</b>' }} />",
                "const { dangerouslySetInnerHTML, ...rest } = props",
            ],
        ),
        "views.py": (
            ['mark_safe(f"<b>{name}</b>")', 'render_template_string("Hi " + name)'],
            ['mark_safe("<br>")', 'Markup(f"<b>{escape(name)}</b>")', 'Markup("<b>{}</b>").format(name)'],
        ),
    },
    "missing_auth_check": {
        "app/api/posts/route.ts": (
            ["export async function POST(request) { save(request.author) }"],
            ["export async function GET() {}", "export const POST = async () => { await auth() }"],
        ),
        "app/api/login/route.ts": ([], ["export async function POST() {}"]),
        "lib/methods.ts": ([], ["export const POST = 'POST'"]),
        "api.py": (
            [
                f'{FLASK}@app.post("/posts")\ndef add(): ...',
                f'{FLASK}@app.route("/a", methods=["GET", "DELETE"])',
            ],
            [
                f'{FLASK}@app.post("/posts")\n@login_required\ndef add(): ...',
                f'{FLASK}@app.route("/posts")\ndef show(): ...',
                f'{FLASK}"""\n@app.post("/posts")\n"""',
            ],
        ),
    },
    "convex_missing_args_validator": {
        "convex/posts.ts": (
            ["export const add = mutation({ handler: async (ctx, args: any) => {} })"],
            [
                "export const add = mutation({ args: {}, handler: async (ctx) => {} })",
                "export const hook = httpAction(async (ctx) => {})",
            ],
        ),
        "convex/lib/wrap.ts": ([], ["export const add = mutation({ handler })"]),
        "src/posts.ts": ([], ["export const add = mutation({ handler })"]),
    },
    "http_url": {
        "api.js": (
            ["fetch('http://api.tabsplit.dev/v1')"],
            [
                "['http://localhost:3000', 'http://127.0.0.1', 'http://192.168.1.4', 'http://db:5432']",
                "['http://www.w3.org/2000/svg', 'http://json-schema.org/draft-07/schema#']",
                "new URL(path, 'http://vite.dev'); `http://${host}/a`; 'http://example.com'",
                "// See 'http://api.tabsplit.dev'\nif (a === 'http://api.tabsplit.dev') {}",
            ],
        ),
        "api.py": (['get("http://api.tabsplit.dev")'], ['get("https://api.tabsplit.dev")']),
    },
}


def found(root, files):
    write(root, files)
    return [(hit.rule.id, hit.file, hit.line) for hit in scan(root, files).hits]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_finds_the_fault_and_not_its_look_alikes(tmp_path, rule):
    for path, (faults, sound) in CASES[rule].items():
        for code in faults:
            for saved in (code, "\ufeff" + code.replace("\n", "\r\n"), code.replace("\n", "\r")):
                assert [hit[0] for hit in found(tmp_path, {path: saved})] == [rule], code
        for code in sound:
            assert found(tmp_path, {path: code}) == [], code


def test_every_rule_has_cases():
    assert {rule.id for rule in RULES} == {*CASES, "hardcoded_secret_literal"}


KEYS = [
    *(key(start) for start in ("sk_live_", "sk_test_", "whsec_", "sntrys_", "xai-", "ghp_", "sk-ant-")),
    f"re_{noise(8)}_{noise(24)}",
    *(start + noise(length) for start, length in (("glpat-", 20), ("npm_", 36), ("hf_", 34), ("AIza", 35))),
    f"https://hooks.slack.com/services/T0123/B0123/{noise(24)}",
    f"https://discord.com/api/webhooks/918273645192837465/{noise(68)}",
    "AKIA" + noise(16).upper(),
    "-----BEGIN RSA " + f"PRIVATE KEY-----\\n{noise(64)}",
]


def test_keys_are_found_in_any_file_and_never_printed(site):
    lines = "".join(f'value = "{each}"\n' for each in KEYS)
    site.write({"src/config.py": lines, "deploy.yaml": lines, "tests/test_pay.py": lines})
    site.write({"src/mixed.js": f"eval('{KEYS[0]}'); fetch('http://api.tabsplit.dev/?key={KEYS[1]}')"})
    outputs = [site.imp(*args).stdout for args in (["scan"], ["scan", "--json"], ["scan", "--sarif"])]
    outputs += [site.imp("launch-check", "--html", str(site.out / "a.html")).stdout]
    outputs += [(site.out / "a.html").read_text()]
    hits = [
        each for each in json.loads(outputs[1])["findings"] if each["ruleId"] == "hardcoded_secret_literal"
    ]
    assert [each["line"] for each in hits if each["file"] == "deploy.yaml"] == list(range(1, len(KEYS) + 1))
    assert len(hits) == 3 * len(KEYS)  # all but the tests' private key, and one line of mixed.js
    assert all("deploy.yaml" in output for output in outputs)
    assert not [each for each in KEYS for output in outputs if each[-12:] in output]


def test_placeholders_and_names_are_no_keys(tmp_path):
    names = ["sk_live_" + "x" * 24, "sk_test_" + "YourKeyGoesRightHere", "AKIA" + "IOSFODNN7EXAMPLE"]
    names += ["re_compiled_expression_for_long_names", "sk-" + "fading-circle-bounce-delay-animation"]
    names += [key("pk_live_"), key("task_live_"), f"data:{noise(9)}AKIA{noise(30).upper()}"]
    names += ["glpat-" + "token-of-the-deploy-user", "npm_" + "a" * 36, f"{noise(9)}AIza{noise(50)}"]
    names += [f"eyJ{noise(20)}.eyJ{noise(20)}.a", {"apiKey": "AIza" + noise(35), "authDomain": "a"}]
    made_up = "sk_test_" + string.ascii_lowercase
    assert found(tmp_path, {"a.py": repr(names), "test_a.py": repr(made_up)}) == []
    assert found(tmp_path, {"a.py": repr(made_up)})


def test_a_comment_waives_its_own_line_or_the_next(tmp_path):
    code = "eval(a)  # imp-scan: ignore\neval(b)\n# imp-scan: ignore\neval(c)\neval(d)  # noqa: S307\n"
    assert found(tmp_path, {"a.py": code}) == [("eval_usage", "a.py", 2)]
    assert scan(tmp_path, ["a.py"]).waived == 3


@pytest.mark.parametrize("in_git", [True, False])
def test_only_the_projects_own_code_is_judged(site, in_git):
    paths = ["src/a.js", "src/ignored.js", "src/deep/b.js", "out.js", "node_modules/x/a.js", ".venv/a.js"]
    paths += ["test/a.js", "dist/a.js", "src/a.min.js", "imp/scripts/a.mjs", "src/é [id].js", "src/gone.js"]
    site.write(dict.fromkeys(paths, "eval(text)\n"))
    site.write({".gitignore": "ignored.js\r\n/out.js\r\n", "src/.gitignore": "deep/\n"})
    site.write({"src/bundle.js": "eval(text);" * 900, "logo.png": b"\0eval(text)"})
    (site.out / "outside.js").write_text("eval(text)")
    (site.root / "src/link.js").symlink_to(site.out / "outside.js")
    site.commit().sh("rm src/gone.js" if in_git else "rm -r src/gone.js .git; mkfifo src/pipe.js")
    assert [hit.file for hit in site.facts.scan.hits] == ["src/a.js", "src/é [id].js"]
    assert not site.facts.scan.unread and (site.root / ".git").exists() == in_git


def test_a_key_deep_in_a_large_file_has_its_line(tmp_path):
    filler = "a" * 99 + "\n"
    before = filler * (2 * LARGEST_SOURCE // 100 - 1) + "b" * 190 + " "
    hits = found(tmp_path, {"dump.sql": before + key("whsec_") + "\n"})
    assert hits == [("hardcoded_secret_literal", "dump.sql", before.count("\n") + 1)]


def test_what_was_not_searched_is_not_passed(site):
    site.write({"main.go": "package main\n"})
    statuses = {each.id: each.status for each in scan_report(site.facts).findings}
    assert (statuses["eval_usage"], statuses["scan_coverage"]) == ("skip", "unknown")
    assert scan_report(site.facts).ok
    site.write({"a.py": "eval(a)".encode("utf-16")})
    report = scan_report(site.facts)
    assert {each.status for each in report.findings} == {"unknown"} and not report.ok
    assert report.data["unread"][0]["file"] == "a.py"


def test_exit_codes(site):
    site.write({"src/a.tsx": "<p dangerouslySetInnerHTML={{ __html: a }} />"})
    assert site.json("scan")["summary"]["medium"] == 1
    site.imp("scan", "--strict", cwd=site.root / "src")
    site.imp("scan", "--fail-on", "medium", "--sarif", code=1)
    site.imp("scan", "--fail-on", "worst", code=2)
    site.write({"src/b.js": "eval(a)"})
    assert "src/b.js:1" in site.imp("scan", "--strict", code=1).stdout


def test_sarif_is_valid_and_places_are_from_the_repositorys_top(site):
    schema = json.loads((FIXTURES / "sarif/sarif-2.1.0-rtm.5.json").read_text())
    jsonschema.validate(sarif(site.facts), schema)
    site.write(
        {"web/é [id].js": "\neval(a)\nget('http://api.tabsplit.dev')", "web/a.py": "a".encode("utf-16")}
    )
    document = sarif(Facts(Project(site.root / "web")))
    jsonschema.validate(document, schema)
    (run,) = document["runs"]
    assert [(each["ruleId"], each["level"]) for each in run["results"]] == [
        ("eval_usage", "error"),
        ("http_url", "note"),
    ]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "web/%C3%A9%20%5Bid%5D.js"},
        "region": {"startLine": 2},
    }
    assert run["tool"]["driver"]["rules"][run["results"][1]["ruleIndex"]]["id"] == "http_url"
    assert not run["invocations"][0]["executionSuccessful"]
    run["results"][0]["level"] = "high"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)


PIECES = [
    *"\"'`\\/*#\n(){}[]%+,= ",
    '"""',
    "${",
    "eval(",
    "db.query(",
    "f",
    "SELECT a FROM b WHERE c = ",
    ".format(",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["js", "py"]))
def test_any_text_keeps_its_offsets_and_breaks_no_rule(text, language):
    source = Source("a", text, language)
    assert len(source.code) == len(text)
    assert all(0 <= offset < len(text) for rule in RULES if rule.find for offset, _ in rule.find(source))
