"""What the manual points at exists: pages, headings, pictures, commands and options."""

import re
from urllib.parse import urlsplit

import click

from imp_tui.cli import imp
from runtime.base.errors import UsageError
from tests.support.manual import PAGES, anchors, inline, links
from tests.support.tools import REPO


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*PAGES, REPO / "CHANGELOG.md"]:
        for link in map(urlsplit, links(page)):
            target = (page.parent / link.path).resolve() if link.path else page
            is_there = target.exists() and (not link.fragment or link.fragment in anchors(target))
            if not link.scheme and not is_there:
                broken.append(f"{page.name}: {link.geturl()}")
    assert broken == []


def test_the_readme_lists_every_page_and_each_picture_is_shown():
    readme = REPO / "README.md"
    assert set(PAGES) - {REPO / link for link in links(readme)} == {readme}
    shown = {page.parent / link for page in PAGES for link in links(page)}
    assert set((REPO / "docs/images").iterdir()) - shown == set()


def unknown_words(mention):
    """A mention may leave arguments out, so only its command and options are looked up."""
    command, words = imp, re.sub(r'".*?"', "", mention).partition(" -- ")[0].split()[1:]
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        try:
            command = command.get_command(click.Context(command), words.pop(0))
        except UsageError:
            command = None
    if command is None:
        return True
    known = {name for param in command.params for name in (*param.opts, *param.secondary_opts)}
    given = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words)))
    return not command.ignore_unknown_options and given - known - {"--help", "--debug"}


def test_every_command_and_option_in_a_sentence_exists():
    mentions = [(page.name, code.content) for page in PAGES for code in inline(page, "code_inline")]
    calls = [(page, mention) for page, mention in mentions if mention.startswith("imp ")]
    assert calls and [call for call in calls if unknown_words(call[1])] == []
    assert unknown_words("imp run --fast") and unknown_words("imp pr shut") and unknown_words("imp go")
