"""The rules. Their ids are impactus's, and CI set-ups rely on them, so none is ever renamed."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from runtime.audits.scan import keys
from runtime.audits.scan.source import Source
from runtime.audits.scan.sql import interpolated_sql
from runtime.base.patterns import lazy

Severity = Literal["high", "medium", "low"]
Places = Iterator[tuple[int, str]]  # an offset and a message, which never quotes a value

SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")

_JS_DECODE = lazy(r"(?<![\w$])(?:jwtDecode|jwt_decode|decodeJwt|jwt\.decode|jsonwebtoken\.decode)\(")
_PY_DECODE = lazy(r"jwt\.(?:decode|get_unverified_claims)\(")
_UNVERIFIED = lazy(r"""unverified|\bverify(?:_signature)?["']?\s*[:=]\s*False""")


def _unverified_tokens(source: Source) -> Places:
    """A file that also verifies only looks at the token first, to choose a key."""
    if source.language == "js":
        calls = [
            call
            for call in source.find(_JS_DECODE, "jwt", "Jwt", "jsonwebtoken")
            if not _defines(source, call)
        ]
        verifies = bool(calls) and re.search("(?i)verify", source.code) is not None
    else:
        calls = list(source.find(_PY_DECODE, "jwt."))
        verifies = any(not _UNVERIFIED.search(_whole(source, call)) for call in calls)
    for call in () if verifies else calls:
        yield call.start(), "A token is decoded, and its signature is never verified"


_VARIABLE = lazy(r"(?<!\w)(?:(?:NEXT_|NUXT_|EXPO_)?PUBLIC|REACT_APP|VITE)_[A-Z\d_]{1,80}\b")
_READS_ENV = lazy(r"(?:env|environ|getenv)(?:\??\.|(?:\.get)?[\[(]\s*[\"'])\Z")


def _public_secrets(source: Source) -> Places:
    if not any(needle in source.text for needle in ("PUBLIC_", "VITE_", "REACT_APP_")):
        return
    for name in _VARIABLE.finditer(source.text):
        if keys.names_a_public_secret(name[0]):
            is_code = source.code.startswith(name[0], name.start())
            is_always_a_variable = not name[0].startswith("PUBLIC") or "$env/static/public" in source.text
            if _READS_ENV.search(source.before(name.start(), 20)) or (is_code and is_always_a_variable):
                yield name.start(), f"{name[0]} is sent to every browser"


_EVALS = {
    "js": lazy(r"eval\(|Function\((?<=new Function\()"),
    "py": lazy(r"e(?:val|xec)\("),
}
_IDIOM = lazy(r"""\w+\(\s*(?:(["'`])(?:require|import\.meta\S*|return this;?|)\1\s*)?\)""")
_OWN_EVAL = lazy(r"(?m)^(?:(?:async )?def |function |from \S+ import .*\b)(eval|exec)\b")
_MEMBER = lazy(r"(?:[\w$#]|(?<!window)(?<!globalThis)(?<!builtins)\.\s*)\Z")


def _evals(source: Source) -> Places:
    needles = ("eval(", "new Function(") if source.language == "js" else ("eval(", "exec(")
    calls = list(source.find(_EVALS[source.language], *needles))
    redefined = set(_OWN_EVAL.findall(source.code)) if calls else set()
    for call in calls:
        name = call[0][:-1]
        is_another = name in redefined or _MEMBER.search(source.before(call.start(), 20))
        if not (is_another or _IDIOM.match(source.text, call.start()) or _defines(source, call)):
            yield call.start(), f"{'new ' * (name == 'Function')}{name}() runs text as code"


_SHELL = {"js": lazy(r"shell\s*:\s*true\b"), "py": lazy(r"shell\s*=\s*True\b")}
_SPAWNS = {
    "js": lazy(r"(?i)child_process|\b(?:spawn|exec)\w*\("),
    "py": lazy(r"\b(?:run|call|check_call|check_output|Popen)\("),
}
_SYSTEM = lazy(r"""os\.(?:system|popen)\((?!\s*["']·*["']\s*(?:\)|if\b))""")


def _shells(source: Source) -> Places:
    for option in source.find(_SHELL[source.language], "shell"):
        if source.language == "js":
            is_spawned = bool(_SPAWNS["js"].search(source.text))
        else:
            calls = _SPAWNS["py"].finditer(source.code, max(option.start() - 2000, 0), option.start())
            is_spawned = any(
                source.closing(call.end() - 1) > option.start() and not _defines(source, call)
                for call in calls
            )
        if is_spawned and not re.match(r"[\w$]", source.before(option.start(), 1)):
            yield option.start(), "A process is started through a shell"
    for call in source.find(_SYSTEM, "os.system(", "os.popen(") if source.language == "py" else ():
        yield call.start(), "A command is put together and given to a shell"


_RAW_HTML = lazy(r"dangerouslySetInnerHTML\s*(?:=\s*(?=\{)|:\s*(?=\{\s*__html))\{")
_SAFE_HTML = lazy(r"""(?i)sanitiz|purify|escape|JSON\.stringify|__html\s*:\s*(["'])·*\1[\s,]*\}""")
_MARKED_SAFE = lazy(r"""(?<![\w])(?:mark_safe|Markup|render_template_string)\(""")
_ALREADY_HTML = lazy(r"(?i)sanitiz|escape|clean\(|(?<![</])html|render|params|attrs|\.join\(")
_BUILT = lazy(r"""\w+\(\s*(?:[fF]["']|["']·*["']\s*(?:[%+]|\.format\()|request\.)""")


def _raw_html(source: Source) -> Places:
    if source.language == "js":
        for found in source.find(_RAW_HTML, "dangerouslySetInnerHTML"):
            if not _SAFE_HTML.search(source.code, found.start(), source.closing(found.end() - 1) + 1):
                yield found.start(), "dangerouslySetInnerHTML is given text that was not sanitised"
        return
    for call in source.find(_MARKED_SAFE, "mark_safe(", "Markup(", "render_template_string("):
        given = _whole(source, call).partition("(")[2]
        is_markup = "<" in given or "request." in given or call[0].startswith("render")
        if is_markup and _BUILT.match(source.code, call.start()) and not _ALREADY_HTML.search(given):
            yield call.start(), f"{call[0]}) is given text that was put together unescaped"


_ROUTE_FILE = lazy(r"(?:^|/)(?:route|\+server)\.[jt]sx?$")
_JS_HANDLER = lazy(r"\bexport\s+(?:(?:async\s+)?function|const)\s+(POST|PUT|PATCH|DELETE)\b")
_PY_HANDLER = lazy(
    r"""@\w+\.(?:(post|put|patch|delete)\(|(?:api_)?route\([^)]{0,200}methods[^)]{0,80}?(POST|PUT|PATCH|DELETE))"""
)
_GUARD = lazy(
    r"(?i)auth(?!or(?!i[sz]))|session|log_?in|sign_?(?:in|up)|token|jwt|secret|signature|webhook|api.?key"
    r"|permission|clerk|(?:current|get|require)_?(?:user|admin)|locals\.user|\bSecurity\(|\bDepends\("
)


def _open_routes(source: Source) -> Places:
    if source.language == "js":
        handlers = list(source.find(_JS_HANDLER, "export")) if _ROUTE_FILE.search(source.path) else []
    else:
        is_served = "flask" in source.text or "fastapi" in source.text
        found = _PY_HANDLER.finditer(source.text) if is_served else ()
        handlers = [each for each in found if source.code[each.start()] == "@"]
    if handlers and not _GUARD.search(source.path) and not _GUARD.search(source.text):
        for handler in handlers:
            method = handler[handler.lastindex or 0].upper()
            yield handler.start(), f"A {method} handler in a file that never asks who is calling"


_CONVEX_FILE = lazy(r"(?:^|/)convex/(?!lib/)")
_CONVEX_FUNCTION = lazy(
    r"\bexport\s+(?:const\s+([\w$]+)\s*=|default)\s*(?!httpAction)(\w*(?:[qQ]uery|[mM]utation|[aA]ction))\s*\("
)


def convex_functions(source: Source) -> Iterator[re.Match[str]]:
    """Group 1 is the function's name, and group 2 what it is declared with."""
    if source.language == "js" and _CONVEX_FILE.search(source.path):
        yield from source.find(_CONVEX_FUNCTION, "export")


def _unvalidated(source: Source) -> Places:
    for found in convex_functions(source):
        definition = source.code[found.end() : source.closing(found.end() - 1)]
        is_seen = re.match(r"\s*(?:\{|async\b|\(|function\b)", definition)
        if is_seen and not re.search(
            r"\bargs\s*:|\{\s*args\s*,|\{\s*\.\.\.", re.sub(r"\([^()]*\)", "", definition)
        ):
            yield found.start(), f"{found[1] or 'The default export'} has no `args` validator"


_URL = lazy(r"""["'`]http://([A-Za-z\d][A-Za-z\d.-]*\.[A-Za-z\d-]+)(?::\d+)?([/?][^\s"'`]*)?["'`]""")
_LOCAL_OR_RESERVED = lazy(
    r"(?i)(?:127|10|0|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+"
    r"|(?:.*\.)?(?:localhost|local|internal|test|invalid|example|svc|(?:example|dummy|foo)\.(?:com|org|net))"
)
_NAMESPACE = lazy(
    r"(?i)schema|xml|\bns\b|namespace|licen[sc]e|\bdtd|#$|w3\.org|purl\.org|ogp\.me|sitemaps\.org|opengis|hl7\.org"
    r"|relaxng|sodipodi|oasis-open|openid\.net|java\.sun\.com|apache\.org"
)
# It is compared with, is a namespace, is the base for parsing a path, or ends a sentence.
_NOT_VISITED = lazy(
    r"""(?i)(?:[=!]=|\bcase|(?:s_?with|includes)\(|(?:xmlns|namespace).*|\bURL\(.*,|["']\s*\+?)\s*\Z"""
)


def _plain_urls(source: Source) -> Places:
    for url in _URL.finditer(source.text) if "http://" in source.text else ():
        if _LOCAL_OR_RESERVED.fullmatch(url[1]) or _NAMESPACE.search(url[0][:-1]):
            continue
        before = source.text[max(url.start() - 80, 0) : url.start()]
        if url.start() in source.strings and not _NOT_VISITED.search(before):
            yield url.start(), f"{url[1]} is reached without TLS"


def _whole(source: Source, call: re.Match[str]) -> str:
    return source.text[call.start() : source.closing(call.end() - 1)]


def _defines(source: Source, call: re.Match[str]) -> bool:
    """Whether this is the head of a function or a method, and no call."""
    if re.search(r"\b(?:def|function)\s+\Z", source.before(call.start())):
        return True
    end = source.closing(call.end() - 1) + 1
    starts_a_member = re.search(
        r"(?:[\n{;,]|\b(?:async|static|public|private))\s*\Z", source.before(call.start())
    )
    return source.language == "js" and bool(
        starts_a_member and re.match(r" *[{:]", source.code[end : end + 9])
    )


class Rule(NamedTuple):
    id: str
    severity: Severity
    about: str
    fix: str
    find: Callable[[Source], Places] | None  # in the product's JavaScript and Python


KEYS = Rule(
    "hardcoded_secret_literal",
    "high",
    "A live-looking key in a file",
    "Replace the key at its provider, since git keeps it, and read the new one from the environment.",
    None,
)
PUBLIC_SECRETS = Rule(
    "public_env_secret",
    "high",
    "A secret in a variable that reaches the browser",
    "Drop the public prefix, read the variable on the server, and replace its value.",
    _public_secrets,
)
RAW_HTML = Rule(
    "dangerous_html",
    "medium",
    "Text that is put into a page as HTML",
    "Render it as text, or pass it through a sanitiser.",
    _raw_html,
)
RULES = (
    Rule(
        "raw_sql_interpolation",
        "high",
        "SQL built from values",
        "Pass the values as the query's parameters.",
        interpolated_sql,
    ),
    Rule(
        "jwt_decode_without_verify",
        "high",
        "A token that is trusted without its signature",
        "Verify the token before its claims are used.",
        _unverified_tokens,
    ),
    PUBLIC_SECRETS,
    Rule(
        "eval_usage",
        "high",
        "Text that is run as code",
        "Parse the text, or look the action up in a table.",
        _evals,
    ),
    Rule(
        "child_process_shell_true",
        "high",
        "A process started through a shell",
        "Pass the program and its arguments as a list, with no shell.",
        _shells,
    ),
    KEYS,
    RAW_HTML,
    Rule(
        "missing_auth_check",
        "medium",
        "A route that writes and never asks who is calling",
        "Check the caller in the handler.",
        _open_routes,
    ),
    Rule(
        "convex_missing_args_validator",
        "medium",
        "A Convex function whose arguments are not validated",
        "Declare its `args`, as `args: {}` if it takes none.",
        _unvalidated,
    ),
    Rule("http_url", "low", "An address without TLS", "Use https://.", _plain_urls),
)
