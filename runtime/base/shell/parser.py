"""Shell text as pipelines of commands, by tree-sitter's Bash grammar.

The grammar finds words and compound commands well, but nests lists, pipes and redirections unlike a shell:
it reads `a && b 2>&1 | c` as `{ a && b; } 2>&1 | c`. So those are flattened, and grouped again here.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from runtime.base import source
from runtime.base.patterns import lazy
from runtime.base.shell import words
from runtime.base.shell.syntax import Block, Command, Pipeline, Redirect, Script, Word

if TYPE_CHECKING:
    from tree_sitter import Node

_FLATTENED = {
    *("list", "pipeline", "redirected_statement", "negated_command", "command", "command_name", "ERROR"),
    *("declaration_command", "unset_command", "variable_assignments", "test_command"),
    *("file_redirect", "heredoc_redirect", "herestring_redirect", "do_group", "elif_clause", "else_clause"),
    *("case_item", "unary_expression", "binary_expression", "parenthesized_expression"),
}
_COMPOUND = {
    *("subshell", "compound_statement", "if_statement", "while_statement", "for_statement"),
    *("c_style_for_statement", "case_statement", "function_definition"),
}
_SUBSTITUTION = {"command_substitution", "process_substitution"}
_HEADERS = {"for", "select", "case", "((", "function"}  # the words after these are no command
_OPENERS = {"(", "{", "if", "elif", "then", "else", "while", "until", "do", "$(", "`", "<(", ">(", *_HEADERS}
_CLOSERS = {")", "}", "fi", "done", "esac", "))"}
_REDIRECTS = {"<", ">", ">>", ">|", "&>", "&>>", "<&", ">&", "<&-", ">&-", "<<", "<<-", "<<<"}

# The grammar is shown plain characters in place of those that it misreads.
_MISREAD = lazy(
    r"""[^\t\n -~]              # it counts bytes, and takes a carriage return for a space
    | (?<=\n)\\[^\n']           # it takes a line that starts like this for more of the last
    | (?<=[ ])-(?=[ ]+<<)       # python - <<END
    | (?<![$\\])\$(?=[|;&)])    # grep a$|cat
    """,
    re.VERBOSE,
)
# It knows no `!` before a compound command either. That one is hidden, and found again between the tokens.
_NEGATION = lazy(r"(?<![^\s;&|(])!(?= +(?:\{|if|for|while|until|case)\s)")
_DEEPEST = 40  # so that no reader of the result runs out of stack
_MOST_PIPES = 2000  # the grammar's memory grows with their square


def parse(text: str) -> Script:
    if text.count("|") > _MOST_PIPES:
        return Script([], is_exact=False)
    shown = _NEGATION.sub(" ", _MISREAD.sub(lambda match: "%" * len(match[0]), text))
    root = source.parse_as("bash", shown.encode())
    reader = _Reader(text)
    pipelines = [pipeline for block in reader.read(root) for pipeline in block.pipelines]
    return Script(pipelines, reader.is_exact and not root.has_error)


class _Reader:
    """Groups the tokens of one level: the script, a compound command or a substitution."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.is_exact = True
        self._text, self._depth = text, depth
        self._blocks = [Block("", [])]
        self._pipeline: Pipeline | None = None
        self._command: Command | None = None
        self._word: tuple[int, int] | None = None  # so far: the grammar cuts some words in parts
        self._redirect = ""  # an operator that waits for its target
        self._documents: list[tuple[Command, Word]] = []  # each one's reader and delimiter
        self._in_test = False  # between `[[` and `]]`, operators are words

    def read(self, parent: "Node") -> list[Block]:
        if parent.type == "function_definition":
            self._open("function")
        at, end = (parent.start_byte, parent.end_byte) if self._depth else (0, len(self._text))
        for node, owner in _tokens(parent):
            self._gap(at, node.start_byte)
            self._token(node, owner)
            at = node.end_byte
        self._gap(at, end)
        self._end_command()
        self.is_exact &= not self._in_test
        return [block for block in self._blocks if block.pipelines]

    @property
    def _in_header(self) -> bool:
        return self._blocks[-1].opener in _HEADERS

    def _gap(self, start: int, end: int) -> None:
        """The grammar has no token for a line's end, and after a long pipeline it reads on past one."""
        if gap := self._text[start:end].replace("\\\n", ""):
            self._end_word()
        if "\n" in gap and self._command and not self._in_test:
            self._end_pipeline()
        if (rest := gap.strip(" \t\n")) == "!" and not self._pipeline:
            self._current_pipeline().is_negated = True
        elif rest:
            self.is_exact = False

    def _token(self, node: "Node", owner: str) -> None:
        if node.type == "comment":
            self.is_exact &= not self._word  # in the middle of a word, `#` starts none
        elif node.type in ("heredoc_body", "heredoc_end"):
            self._document(node)
        elif node.type in _COMPOUND:
            self._end_word()
            self._extend(node).blocks += self._inner(node)
        elif node.is_named or self._in_test or not self._operator(node, owner):
            self._add_substitutions(self._extend(node), node)
            self.is_exact &= self._in_header or self._in_test or _is_one_word(node)
            self._word = (self._word[0] if self._word else node.start_byte, node.end_byte)
            opens_test = node.type == "[[" and owner == "test_command"
            self._in_test = opens_test or (self._in_test and node.type != "]]")

    def _operator(self, node: "Node", owner: str) -> bool:
        """False for a token that is only a word, such as `export`."""
        kind = node.type
        if owner == "case_item" and kind in ("(", "|", ")", ";;", ";&", ";;&"):
            self._open(")" if kind == ")" else "case")
        elif kind in _OPENERS and owner not in ("parenthesized_expression", "ERROR"):
            self._open(kind)
        elif self._in_header:
            return False
        elif kind in (";", "&", "&&", "||"):
            self._end_pipeline(kind)
        elif kind in ("|", "|&"):
            self._end_command()
        elif kind in _OPENERS or kind in _CLOSERS or kind.startswith(";"):
            self.is_exact &= kind in _CLOSERS
            self._end_pipeline()
        elif kind == "!" and owner == "negated_command":
            self._current_pipeline().is_negated ^= True
        elif kind in _REDIRECTS:
            self._start_redirect(node)
        else:
            return False
        return True

    def _open(self, opener: str) -> None:
        self._end_pipeline()
        self._blocks.append(Block(opener, []))

    def _start_redirect(self, node: "Node") -> None:
        if self._word and not self._redirect and self._text[slice(*self._word)].isdigit():
            self._word = None  # the descriptor
        self._end_word()
        self._extend(node)
        self.is_exact &= not self._redirect
        self._redirect = node.type
        if node.type.endswith("&-"):
            self._redirect, self._word = node.type[:-1], (node.end_byte - 1, node.end_byte)

    def _document(self, node: "Node") -> None:
        self._end_pipeline()
        if not self._documents:
            self.is_exact = False
            return
        command, delimiter = self._documents[0]
        if node.type == "heredoc_end":
            del self._documents[0]
            line = self._text[self._text.rfind("\n", 0, node.start_byte) + 1 : node.end_byte + 1]
            self.is_exact &= line.strip("\t\n") == delimiter.text
        elif delimiter.text == self._text[delimiter.start : delimiter.end]:  # not quoted, so it is expanded
            self._add_substitutions(command, node)
            body = self._text[node.start_byte : node.end_byte]
            command.uses_output |= words.uses_output(re.sub("['\"]", " ", body))  # quotes are text there

    def _inner(self, node: "Node") -> list[Block]:
        reader = _Reader(self._text, self._depth + 1)
        blocks = reader.read(node) if self._depth < _DEEPEST else []
        self.is_exact &= reader.is_exact and self._depth < _DEEPEST
        return blocks

    def _add_substitutions(self, command: Command, node: "Node") -> None:
        for each in source.walk(node, lambda inner: inner.type not in _SUBSTITUTION):
            if each.type in _SUBSTITUTION:
                command.substitutions += self._inner(each)
                command.uses_output |= each.type == "command_substitution"

    def _extend(self, node: "Node") -> Command:
        if not self._command:
            self._command = Command(node.start_byte, node.end_byte)
            self._current_pipeline().stages.append(self._command)
        self._command.end = node.end_byte
        return self._command

    def _current_pipeline(self) -> Pipeline:
        if not self._pipeline:
            self._pipeline = Pipeline()
            self._blocks[-1].pipelines.append(self._pipeline)
        return self._pipeline

    def _end_word(self) -> None:
        if not (self._word and (command := self._command)):
            return
        word = words.read_word(self._text, *self._word)
        command.uses_output |= words.uses_output(raw := self._text[word.start : word.end])
        if self._redirect in ("<<", "<<-"):
            self._documents.append((command, word))
        if self._redirect:
            command.redirects.append(Redirect(self._redirect, word))
        elif raw == "!" and not command.words:  # after a line's end that the grammar missed
            self._current_pipeline().is_negated = True
            self._current_pipeline().stages.pop()
            self._command = None
        elif not self._in_header:
            self.is_exact &= bool(command.words) or raw not in _OPENERS | _CLOSERS  # as in `time { a; }`
            command.words.append(word)
        self._word, self._redirect = None, ""

    def _end_command(self) -> None:
        self._end_word()
        self.is_exact &= not self._redirect
        self._command, self._redirect = None, ""

    def _end_pipeline(self, then: str = ";") -> None:
        self._end_command()
        if self._pipeline:
            self._pipeline.then, self._pipeline = then, None


def _tokens(parent: "Node") -> "Iterator[tuple[Node, str]]":
    """Words, operators and compound commands, each with the type of the node that holds it."""
    pending = [(child, parent.type) for child in reversed(parent.children)]
    while pending:
        node, owner = pending.pop()
        if node.type in _FLATTENED and node.children:
            pending += [(child, node.type) for child in reversed(node.children)]
        elif node.end_byte > node.start_byte:
            yield node, owner


def _is_one_word(node: "Node") -> bool:
    """The grammar lets some words, such as the one after `==`, run on over spaces and operators."""
    parts = source.walk(node, lambda each: each.type in ("concatenation", "variable_assignment"))
    bare = (part for part in parts if part.type in ("word", "regex", "extglob_pattern", "heredoc_start"))
    return all(words.is_one_word(source.text_of(part)) for part in bare)
