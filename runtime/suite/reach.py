"""Whether new test code could change how the tests of other files fare."""

import re

_GLOBAL_EFFECT = re.compile(
    r"(?<![\w.])(?:(?:set|del)attr|exec|eval|globals|vars)\(|__dict__|\bsys\.(?:modules|path|meta_path)"
    r"|\b(?:builtins|pytest_plugins|setUpModule|load_tests|importlib|sinon|globalThis|TestMain|set_var|ctor)\b"
    r"|^\s*global\b|\.start\(\)|\.__enter__|\bautouse\b|\bos\.(?:environ|chdir|Setenv|Chdir)|\bprocess\.chdir"
    r"|require\.(?:cache|extensions)|\b(?:Object|Reflect)\.(?:assign|set|definePropert)|^func init\("
    r"|^(?:before|after)(?:Each|All)?\(|\bmock\.(?:method|module)|\bunsafe\b"
)
_WRITES = re.compile(
    r"\bopen\(.*['\"][wax]b?\+?['\"]|\.write_(?:text|bytes)|[wW]riteFile|fs::write|\bshutil\."
)
_IN_TEMP = re.compile(r"(?i)te?mp")
_CHANGED = re.compile(
    r"(?<![\w.$])(?P<name>[A-Za-z_$][\w$]*)(?P<part>(?:\.[\w$]+|\[[^\]\n]*\])*)"
    r"(?:\s*[-+|]?=(?![=>])|(?P<call>\.(?:update|clear|append|insert|push|pop|set)\())"
)


def goes_beyond_itself(path: str, old: str, new: str) -> bool:
    """It goes by the text, and errs towards yes: by patching, or by writing to what it has not made."""
    known = set(old.splitlines())
    for line in (line for line in new.splitlines() if line not in known):
        if _GLOBAL_EFFECT.search(line) or (_WRITES.search(line) and not _IN_TEMP.search(line)):
            return True
        for found in _CHANGED.finditer(line):
            # In Go, a test shares the variables of its package.
            if (found["part"] or found["call"] or path.endswith(".go")) and not _is_own(found["name"], new):
                return True
    return False


def _is_own(name: str, content: str) -> bool:
    word = rf"(?<![\w.$]){re.escape(name)}\b"
    made = rf"{word}[\w, ]*:=|\bvar {word} \w|{word}\s*=(?![^\n]*\b(?:require|import)\b)[^\n=]*[(\[{{]"
    return name in ("self", "this", "_") or re.search(made, content) is not None
