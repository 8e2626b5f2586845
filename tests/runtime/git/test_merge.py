import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.git import hunks
from runtime.git.command import Git
from runtime.git.merge import carry
from runtime.git.trees import Trees


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return Trees(Git(folder))


def tree_of(trees, lines):
    return trees.edit(trees.empty, {"file": trees.write(b"".join(lines))})


contents = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"@@ -1 +1 @@\n", b"d"])).map(b"".join)


@given(contents, contents)
def test_edits_turn_the_old_file_into_the_new_one(trees, old, new):
    assert hunks.apply(old, hunks.edits(trees, trees.write(old), trees.write(new))) == new


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["user", "run", "nobody"]), min_size=1, max_size=8))
def test_edits_to_different_lines_are_all_kept_even_where_they_touch(trees, owners):
    def version(*sides):
        return [f"line {n} {owner if owner in sides else ''}\n".encode() for n, owner in enumerate(owners)]

    merged = carry(trees, *(tree_of(trees, version(*sides)) for sides in ([], ["run"], ["user"])))
    assert merged == (tree_of(trees, version("run", "user")), [])


@pytest.mark.parametrize("base", [b"text\n", b"\0binary\n"])
def test_at_a_conflict_the_users_version_stays(trees, base):
    before, run, user = (tree_of(trees, [start, base]) for start in (b"", b"run ", b"user "))
    assert carry(trees, before, run, user) == (user, ["file"])
