"""Every code block of the manual is followed in a real project, as a reader would."""

import socket

import click
import pytest

from tests.docs.not_run import ELSEWHERE, EXITS_WITH_1, INTERACTIVE, NOT_RUN, PICTURES
from tests.docs.reader import Reader, commands, parse
from tests.docs.scenes import SCENES, usual
from tests.support.machine import PROGRAMS
from tests.support.manual import EXAMPLES, Example
from tests.support.project import Sandbox
from tests.support.tools import REPO


def is_only_loaded(example):
    return example.language == "yaml" and not any(example.is_at(*place) for place in SCENES)


FOLLOWED = [
    pytest.param(example, id=str(example), marks=[] if is_only_loaded(example) else [pytest.mark.slow])
    for example in EXAMPLES
    if not any(example.is_at(*place) for place in (*ELSEWHERE, *PICTURES))
]


@pytest.fixture
def reader(tmp_path, home):
    """In an empty repository, with no real engine, and with a proxy that keeps commands off the network."""
    box = Sandbox(tmp_path, home)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        box.env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1"}
        box.env |= {override: "absent" for _, override in PROGRAMS.values()}
        yield Reader(box)


@pytest.mark.parametrize("example", FOLLOWED)
def test_it_works(reader, example):
    (scene,) = [scene for place, scene in SCENES.items() if example.is_at(*place)] or [usual]
    scene(reader, example)


def test_each_scene_and_exception_still_has_its_example():
    places = (*SCENES, *ELSEWHERE, *PICTURES)
    assert [place for place in places if not any(example.is_at(*place) for example in EXAMPLES)] == []
    typed = {line for example in EXAMPLES if example.language == "sh" for line in commands(example.text)}
    assert {*NOT_RUN, *INTERACTIVE, *EXITS_WITH_1} - typed == set()
    for (page, _), test in ELSEWHERE.items():
        path, name = test.split("::")
        body = (REPO / "tests" / path).read_text().partition(f"def {name}(")[2].partition("\n\n\n")[0]
        assert page in body, f"{test} does not read {page}"


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("toml", "a = 1\n", "Nothing covers"),
        ("sh", "false\ntrue\n", "failed"),
        ("sh", "echo http://localhost:80\n", "a server of its own"),
        ("console", "$ echo one; echo two\ntwo\none\n", "did not print 'one'"),
        ("yaml", "colours: {a: 1}\n", "no such section"),
        ("python", "import no_such_module\n", "no_such_module"),
    ],
)
def test_a_wrong_example_fails(reader, language, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(Example("page.md", 1, language, text))


def test_a_command_that_is_only_parsed_can_fail_too():
    parse(["pr", "watch", "--detach"])
    with pytest.raises(click.UsageError):
        parse(["pr", "watch", "--forever"])
