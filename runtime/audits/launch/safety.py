"""The sections Secrets and Security. They name variables, and never their values."""

import re
import shlex

from runtime.audits.checks import check
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, failed, passed, skipped, unknown
from runtime.audits.scan import keys
from runtime.audits.scan.rules import RAW_HTML, convex_functions
from runtime.audits.scan.source import Source
from runtime.audits.scan_report import coverage, rule_finding
from runtime.base import text
from runtime.base.key_shapes import find_keys
from runtime.base.patterns import lazy
from runtime.base.secrets import is_env_file
from runtime.config.detect.manifests import text_of
from runtime.suite.paths import is_test_code

_WEBHOOK = lazy(r"(?i)webhook")
_RECEIVES = lazy(
    r"""\bhttpAction\(|\bexport\s+(?:(?:async\s+)?function|const)\s+POST\b"""
    r"""|(?:@\w+\.(?:post|route)|\b(?:app|router)\.post)\(\s*["'][^"']*webhook"""
)
_VERIFIES = lazy(r"(?i)verif|construct_?event|validate_?(?:request|sign)|timingSafeEqual|compare_digest")


@check("blocker")
def env_tracked(facts: Facts) -> Finding:
    exposed = [
        path
        for path in facts.files
        if is_env_file(path) and not is_test_code(path) and any(facts.env(path).values())
    ]
    if not exposed:
        return passed("No .env file with values is in git's reach.")
    tracked = set(facts.git.fields("ls-files", "-z")) if facts.has_commits else set()
    committed = [path for path in exposed if path in tracked]
    fix = "Have git ignore them." + " Untrack them, and replace every key: git keeps it." * bool(committed)
    ignore = f"printf '\\n%s\\n' {shlex.join(exposed)} >> .gitignore"
    return failed(
        f"{text.listing(exposed)}: {'in git' if committed else 'not ignored, so the next commit takes it'}.",
        fix,
        ignore + f" && git rm --cached -- {shlex.join(committed)}" * bool(committed),
        (Evidence("In git" if path in tracked else "Not ignored", path) for path in exposed),
    )


@check()
def env_example(facts: Facts) -> Finding:
    names = facts.env(*(path for path in facts.env_files if not path.startswith(".vercel/"))).keys()
    examples = [path for path in facts.files if re.search(r"(?:^|/)\.env\.", path) and not is_env_file(path)]
    if not names and not examples:
        return skipped("The project has no .env file.")
    fix = "List each variable there, without its value."
    if not examples:
        return failed("There is no .env.example.", fix, evidence=[Evidence("", ".env.example")])
    if missing := sorted(names - facts.env(*examples).keys()):
        return failed(
            f"{examples[0]} lacks {text.listing(missing)}.", fix, evidence=[Evidence("", examples[0])]
        )
    return passed(f"{examples[0]} names every variable.")


@check("blocker")
def public_secrets(facts: Facts) -> Finding | None:
    public = [
        (path, name, value)
        for path in facts.env_files
        for name, value in facts.env(path).items()
        if keys.is_public(name) and value
    ]
    if not public:
        return None
    leaks = [
        Evidence(name, path)
        for path, name, value in public
        if keys.names_a_public_secret(name)
        or any(find_keys(f"{name}={value}"))
        or re.search(r"://[^/@]*:[^/@]+@", value)
    ]
    if leaks:
        fix = "Drop the public prefix, read it on the server, and replace the key."
        return failed(
            f"{text.count(len(leaks), 'secret')} in variables that reach the browser.", fix, "", leaks
        )
    return passed("No public variable holds a secret.")


@check("blocker")
def security_l1(facts: Facts) -> Finding:
    scan = facts.scan
    if high := [hit.evidence for hit in scan.hits if hit.rule.severity == "high"]:
        return failed(
            f"The scan has {text.count(len(high), 'high finding')}.", "Mend each.", "imp scan", high
        )
    if scan.unread:
        return unknown("The scan could not read every file.", "Make each readable.", "imp scan", scan.unread)
    return passed(f"The scan has no high finding in {text.count(scan.files, 'file')}.")


@check()
def scan_coverage(facts: Facts) -> Finding | None:
    return None if facts.scan.unread else coverage(facts.scan)


@check()
def dangerous_html(facts: Facts) -> Finding | None:
    finding = rule_finding(facts.scan, RAW_HTML)
    return finding if finding.status == "fail" or facts.has("server") or facts.has("ui") else None


@check()
def convex_wrappers(facts: Facts) -> Finding | None:
    if not facts.has("convex", "auth"):
        return None
    raw = []
    for path in (path for path in facts.sources(".ts", ".js") if "convex/" in path):
        source = Source(path, text_of(facts.root / path), "js")
        raw += [
            Evidence(
                f"{found[1] or 'default'} is a bare {found[2]}",
                path,
                source.text.count("\n", 0, found.start()) + 1,
            )
            for found in convex_functions(source)
            if found[2] in ("query", "mutation")
        ]
    if raw:
        command = (
            "imp run build_test 'Declare each public Convex function with a wrapper that checks the caller'"
        )
        summary = f"{text.count(len(raw), 'Convex function')} that anyone can call."
        return failed(summary, "Use a wrapper from convex/lib that checks the caller.", command, raw)
    return passed("No Convex function is a bare query or mutation.")


def webhook_handlers(facts: Facts) -> dict[str, str]:
    """The text of each file that takes a webhook."""
    texts = (
        (path, text_of(facts.root / path)) for path in facts.sources(".ts", ".js", ".py") if _may_take(path)
    )
    return {path: body for path, body in texts if _RECEIVES.search(body) and _WEBHOOK.search(path + body)}


def _may_take(path: str) -> bool:
    return (
        re.search(r"(?i)webhook|convex/http\.|(?:^|/)(?:app|main|server|routes|views)\.\w+$", path)
        is not None
    )


@check("blocker")
def webhook_signature(facts: Facts) -> Finding | None:
    if not facts.has("server") or not (handlers := webhook_handlers(facts)):
        return None
    codes = {
        path: Source(path, body, "py" if path.endswith(".py") else "js").code
        for path, body in handlers.items()
    }
    if trusting := [Evidence("", path) for path, code in codes.items() if not _VERIFIES.search(code)]:
        command = "imp run build_test 'Verify the signature of each webhook before it is acted on'"
        return failed(
            "A webhook is believed without its signature.", "Verify it in the handler.", command, trusting
        )
    return passed("Each webhook's handler verifies something.")


SECRETS = (env_tracked, env_example, public_secrets)
SECURITY = (security_l1, scan_coverage, dangerous_html, convex_wrappers, webhook_signature)
