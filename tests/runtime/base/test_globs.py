import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.globs import Globs


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("ai-docs/", "ai-docs/a/b.md", "src/ai-docs/b.md"),
        ("./docs", "docs/a.md", "docs2/a.md"),
        ("*.md", "README.md", "docs/a.md"),
        ("**/*.md", "docs/a.md", "a.mdx"),
        ("app/[id]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("**", "a\nb", "../other/a"),
        ("../shared/", "../shared/a", "shared/a"),
    ],
)
def test_patterns(pattern, inside, outside):
    assert inside in Globs([pattern]) and outside not in Globs([pattern])


@given(st.text(alphabet="ab.+()[]{}|^$\\é", min_size=1).filter(lambda name: name.strip(".")))
def test_a_name_without_wildcards_matches_itself_alone(name):
    assert name in Globs([name]) and f"{name}x" not in Globs([name]) and name not in Globs([])
