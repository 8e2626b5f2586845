import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError, UsageError
from runtime.setup.templates.addons import CATALOG, Catalog
from runtime.setup.templates.archive import File
from runtime.setup.templates.markers import cut, markers_in
from runtime.setup.templates.source import Source

PAGE = b"""top
// live1:addon:a:start
a
  {/* imp:addon:b:start */}
a and b
  {/* imp:addon:b:end */}
// live1:addon:a:end
# live1:addon!:a:start
not a
# live1:addon!:a:end
<!-- live1:addon:b:end -->
caf\xe9"""


def catalog(**fields):
    return Catalog.of({CATALOG: File(json.dumps(fields).encode("utf-8-sig"))})


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("kept", "lines"), [("", [b"not a"]), ("b", [b"not a"]), ("a", [b"a"]), ("ab", [b"a", b"a and b"])]
)
def test_blocks_nest_and_invert_and_every_other_byte_stays(kept, lines, end):
    assert cut("x.ts", PAGE.replace(b"\n", end), set(kept)) == end.join([b"top", *lines, b"caf\xe9"])


def test_a_bom_stays_and_some_files_are_not_searched():
    block = b"# imp:addon:a:start\nx\n# imp:addon:a:end\n"
    assert cut("a.yml", b"\xef\xbb\xbf" + block + b"y", []) == b"\xef\xbb\xbfy"
    assert cut("public/a.txt", block, []) == block and cut("a.png", b"\0" + block, []) == b"\0" + block


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"x\r\n// imp:addon!:a:start\r\n// imp:addon:a:end\r\n", "lib/x.ts:2: .* never closed"),
        (b"/* imp:addon:a:start */ x /* imp:addon:a:end */", "lib/x.ts:1: .* two markers"),
    ],
)
def test_an_unclear_block_is_an_error_with_its_file_and_line(content, words):
    with pytest.raises(ImpError, match=words):
        cut("lib/x.ts", content, ["a"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans())), st.sets(st.sampled_from("abc")))
def test_a_line_stays_only_if_every_block_around_it_does(blocks, kept):
    text = "inside\r\n"
    for name, is_inverse in blocks:
        mark = f"# imp:addon{'!' * is_inverse}:{name}"
        text = f"{mark}:start\n{text}{mark}:end\n"
    stays = all((name in kept) != is_inverse for name, is_inverse in blocks)
    assert cut("x", text.encode(), kept) == b"inside\r\n" * stays


def test_what_addons_share_goes_only_when_none_of_them_is_chosen():
    found = catalog(
        addons={
            "a": {"files": ["./bill/", "bill/a.ts"], "dependencies": ["pay", "a"], "scripts": ["a"]},
            "b": {"files": ["bill"], "devDependencies": ["pay"]},
        },
        virtual={"either": ["a", "b"]},
    )
    shared = b"# imp:addon:either:start\nx\n# imp:addon:either:end\n"
    files = dict.fromkeys([CATALOG, "bill/a.ts", "bill/page.ts", "billboard.ts"], File(shared))
    assert found.tailor(files, []) == {"billboard.ts": File(b"")}
    assert found.tailor(files, ["b"]) == dict.fromkeys(["bill/page.ts", "billboard.ts"], File(b"x\n"))
    package = {"dependencies": {"pay": "1", "a": "1", "next": "1"}, "scripts": {"a": "x", "pay": "x"}}
    assert found.prune(package, []) == {"dependencies": {"next": "1"}, "scripts": {"pay": "x"}}
    assert found.prune(package, ["b"])["dependencies"] == {"pay": "1", "next": "1"}


@pytest.mark.parametrize(
    ("preset", "lists", "expected"),
    [
        ("", [], "knip sentry"),
        ("Minimo", [], ""),
        ("saas", ["payments=asaas"], "knip sentry logging asaas"),
        ("minimal", ["observability=all"], "sentry logging"),
        ("saas", ["quality=none", "Knip, own"], "own"),
        ("padrao", ["knip"], "knip sentry"),
        ("", ["none,knip"], "knip"),
        ("", ["none"], ""),
        ("saas", ["none", "emails=none"], "sentry logging stripe"),
        ("", ["all"], "knip sentry logging stripe own"),
        ("", ["all,asaas"], "knip sentry logging asaas own"),
        ("gold", [], UsageError("It has minimal, default, saas")),
        ("", ["knipp"], UsageError("Give any of knip, sentry")),
        ("", ["emails=resend"], UsageError("offers none there")),
        ("", ["payments=knip"], UsageError("Give any of stripe, asaas, none")),
        ("", ["pay=stripe"], UsageError("It has quality, observability, payments")),
        ("", ["stripe,asaas"], UsageError("rule each other out")),
    ],
)
def test_a_group_wins_over_a_list_a_preset_and_the_default(preset, lists, expected):
    found = catalog(addons={name: {} for name in ("knip", "sentry", "logging", "stripe", "asaas", "own")})
    if isinstance(expected, str):
        assert found.choose(preset, lists) == expected.split()
    else:
        with pytest.raises(UsageError, match=str(expected)):
            found.choose(preset, lists)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{\n"addons": {,}}', "json:2: not valid JSON"),
        (b'{"addons": {"a": {"files": "x"}}}', "addons.a.files"),
        (b'{"presets": {"default": ["a"]}}', "`a`, which is none of its addons"),
    ],
)
def test_a_faulty_catalog_says_where(content, words):
    with pytest.raises(ImpError, match=words):
        Catalog.of({CATALOG: File(content)})


def test_every_mix_of_the_starters_addons_imports_only_what_it_has():
    files = Source.of("starter").fetch()
    found = Catalog.of(files)
    assert not found.strangers(files) and len(found.addons) == 7
    for ticks in itertools.product([False, True], repeat=7):
        chosen = list(itertools.compress(found.addons, ticks))
        app = found.tailor(files, chosen)
        package = found.prune(json.loads(app["package.json"].content), chosen)
        for path, file in app.items():
            assert not markers_in(file.content)
            for name in re.findall(r'from "(?!node:)(.+)"', file.content.decode()):
                if name.startswith(("./", "@/")):
                    own = (path[: path.rfind("/") + 1] if name[0] == "." else "") + name[2:]
                    assert {f"{own}.ts", f"{own}.tsx"} & app.keys(), (chosen, path)
                else:
                    top = re.match(r"(@[^/]+/)?[^/]+", name)[0]
                    assert top in package["dependencies"] | package["devDependencies"], (chosen, path)


def test_groups_as_impactus_writes_them_and_any_exact_choice():
    options = [{"value": "none"}, {"value": "knip", "recommended": True}, {"value": "own"}]
    groups = [{"id": "quality", "flag": "addons", "options": options}]
    found = catalog(addons={"knip": {}, "own": {}, "csp": {}}, groups=groups, presets={"shop": ["csp"]})
    assert found.choose("", []) == ["knip"] and found.choose("shop", ["own"]) == ["own", "csp"]
    found.presets["default"] = ["csp"]
    for wanted in ([], ["knip"], ["knip", "own"], ["own", "csp"]):
        assert found.choose("", [found.exactly(wanted)]) == wanted
