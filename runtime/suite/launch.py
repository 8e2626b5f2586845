"""Following a command to the files, package scripts and make recipes that it starts."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from runtime.base import shell
from runtime.git.trees import Entry, Trees
from runtime.suite import makefile, settings

_INTERPRETER = re.compile(r"(?:ba|da|k|z)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php")
_SCRIPT_RUNNER = re.compile(r"npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all2?|run-[sp]|concurrently")
_MAKE = re.compile("g?make")
_TASK_FILES = {"just": ("justfile", "Justfile", ".justfile"), "rake": ("Rakefile",)}  # these count whole
# These start what follows them and their options.
_WRAPPER = re.compile(
    r"(?:npx|bunx|cross-env|c8|nyc|xvfb-run|(?:uv|poetry|pipenv|pdm|hatch|coverage|go) run"
    r"|(?:bundle|pnpm|npm) exec)(?: |$)"
)
_ONLY_NAMES = re.compile(
    r"echo|printf|[ef]?grep|rg|test|\[\[?|which|type|cat|ls|diff|cmp"
)  # they start nothing
_PRELOADS = ("-r", "--require", "--import", "--loader")
_TAKES_VALUE = (*_PRELOADS, "-W", "-X", "-o", "-I", "--env-file", "--conditions", "--tsconfig")
_STARTS_NO_FILE = re.compile(r"-[cep]|--(?:eval|print|test|check|run)|test")
_FOLDER_OPTIONS = ("-C", "--prefix", "--dir", "--cwd", "--directory")
_WORKSPACES = re.compile(r"turbo|lerna|nx|-r|--recursive|-ws?|-F|--filter|(?:--)?workspaces?")


class Launch:
    """What `command` goes through in one tree. Paths are from the repository's top.

    With `only_deciding`, what cannot decide the command's exit code is left out.
    """

    def __init__(self, trees: Trees, tree: str, folder: str, command: str, *, only_deciding: bool) -> None:
        self._trees, self._tree, self._only_deciding = trees, tree, only_deciding
        self.files: set[str] = set()  # started, directly or by an interpreter; some may not exist
        self.scripts: dict[tuple[str, str], str] = {}  # by their package.json or Makefile, and their name
        self._script(command, _joined(folder, "."))

    def _script(self, text: str, folder: str, stops_on_error: bool = False) -> None:
        script = shell.parse(text)
        commands = list(shell.every_command(script.pipelines))
        deciding = set(map(id, shell.deciding_commands(script.pipelines, stops_on_error)))
        if not script.is_exact:
            commands += shell.loose_commands(text, through_quotes=False)
        folders = [folder]
        for command in commands:
            if command.program == "cd":
                folders.append(_joined(folders[-1], command.argv[-1]))
            elif id(command) in deciding or not (self._only_deciding and script.is_exact):
                for each in dict.fromkeys(folders if "(" in text else folders[-1:]):  # `(cd …)` does not last
                    self._command(command, each)

    def _command(self, command: shell.Command, folder: str) -> None:
        if inline := command.inline_script:
            self._script(inline.text, folder, command.stops_on_error)
        elif command.argv:
            given = [each.target.text for each in command.redirects if each.operator == "<"]
            self._start(command.argv + given * bool(_INTERPRETER.fullmatch(command.program)), folder)

    def _start(self, argv: list[str], folder: str) -> None:
        program = posixpath.basename(argv[0])
        words = [part for word in argv[1:] for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        self.files |= {_joined(folder, name) for name in (argv[0], *_TASK_FILES.get(program, ()))}
        if not self._only_deciding or _INTERPRETER.fullmatch(program):
            self.files |= {_joined(folder, name) for name in _values(words, _PRELOADS)}
        if _SCRIPT_RUNNER.fullmatch(program) or (program == "node" and "--run" in words):
            self._package_scripts(program, words, folder)
        if _MAKE.fullmatch(program):
            self._make(words, folder)
        elif _INTERPRETER.fullmatch(program):
            self.files |= {_joined(folder, name) for name in _interpreted(program, words)}
        elif not _ONLY_NAMES.fullmatch(program):
            for inner in _wrapped([program, *argv[1:]]):
                self._start(inner, folder)

    def _package_scripts(self, program: str, words: list[str], folder: str) -> None:
        words = words[: words.index("--")] if "--" in words else words
        if program == "concurrently":
            for word in words:
                self._script(word, folder)
        if program == "bun" and words[:1] == ["test"]:  # its own runner, not the script of that name
            return
        wanted = [{"t": "test"}.get(word, re.sub("^(?:npm|pnpm|yarn):", "", word)) for word in words]
        for path in self._packages([program, *words], _joined(folder, *_values(words, _FOLDER_OPTIONS))):
            scripts = settings.package_scripts(self._read(path))
            named = [name for name in scripts if any(fnmatchcase(name, word) for word in wanted)]
            for name in (f"{when}{name}" for name in named for when in ("pre", "", "post")):
                if name in scripts and (path, name) not in self.scripts:
                    self.scripts[path, name] = scripts[name]
                    self._script(scripts[name], posixpath.dirname(path))

    def _packages(self, words: list[str], folder: str) -> list[str]:
        if any(map(_WORKSPACES.fullmatch, words)):
            members = [path for path in self._entries if path.endswith("/package.json")]
            names = {_joined(folder, word) for word in words}
            return [
                path
                for path in members
                if posixpath.dirname(path) in names
                or settings.json_object(self._read(path)).get("name") in words
            ] or members
        while (path := _joined(folder, "package.json")) not in self._entries and folder.strip("./"):
            folder = posixpath.dirname(folder)
        return [path]

    def _make(self, words: list[str], folder: str) -> None:
        folder = _joined(folder, *_values(words, _FOLDER_OPTIONS))
        names = _values(words, ("-f", "--file"))
        paths = (_joined(folder, name) for name in names or makefile.NAMES)
        if not (path := next(filter(self._entries.get, paths), None)):
            return
        rules = makefile.Makefile(self._read(path))
        self.scripts[path, ""] = rules.manner
        values = {*names, *_values(words, _FOLDER_OPTIONS)}
        targets = [word for word in words if word not in values and not re.match(r"-|\d+$|\w+=", word)]
        for name, lines in rules.recipes(targets).items():
            if (path, name) not in self.scripts:
                self.scripts[path, name] = "\n".join(lines)
                for line in lines:
                    if not (self._only_deciding and re.match("[@+]*-", line)):  # its failure is ignored
                        self._script(line.lstrip("@+- "), folder)

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return self._trees.entries(self._tree)

    def _read(self, path: str) -> str:
        return self._trees.text(self._entries.get(path))


def _interpreted(program: str, words: list[str]) -> list[str]:
    """The names under which the file that an interpreter runs may lie."""
    is_shell, rest = program.endswith("sh"), iter(words)
    for word in rest:
        if word == "-m" and program.startswith("python"):
            module = next(rest, "").replace(".", "/")
            return [f"{top}{module}{end}" for top in ("", "src/") for end in (".py", "/__main__.py")]
        if _STARTS_NO_FILE.fullmatch(word) and not is_shell:
            break
        if word in _TAKES_VALUE or (is_shell and re.fullmatch("-[a-z]*o", word)):
            next(rest, "")
        elif not word.startswith("-") and not (word == "run" and program in ("bun", "deno")):
            return [word, f"{word}.js", f"{word}/index.js", f"{word}/__main__.py"]
    return []


def _wrapped(argv: list[str]) -> Iterator[list[str]]:
    """What a program such as `npx` starts. After an unknown one, only a known starter is believed."""
    wrapper = _WRAPPER.match(" ".join(argv[:2]))
    is_next = bool(wrapper)
    for at in range(len(wrapper[0].split()) if wrapper else 1, len(argv)):
        name = posixpath.basename(argv[at])
        if name != "." and any(kind.fullmatch(name) for kind in (_INTERPRETER, _SCRIPT_RUNNER, _MAKE)):
            yield argv[at:]
            return
        if is_next and not re.match(r"-|\w+=", argv[at]):
            yield argv[at:]
            return


def _values(words: list[str], options: tuple[str, ...]) -> list[str]:
    return [words[at + 1] for at, word in enumerate(words[:-1]) if word in options]


def _joined(folder: str, *names: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *names))
