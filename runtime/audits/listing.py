"""The project's files, as git sees them."""

import re
from pathlib import Path

from runtime.base.patterns import lazy
from runtime.git.command import Git
from runtime.suite.paths import is_test_code

_INSTALLED = ("node_modules", ".venv", "venv", "site-packages", "__pycache__")
_IS_INSTALLED = lazy(rf"(?:^|/)(?:{'|'.join(map(re.escape, _INSTALLED))})/")
_NOT_PRODUCT = lazy(
    r"(?:^|/)(?:\.[^/]+|_?vendor(?:ed)?|third[_-]party|dist|coverage|_*generated_*|examples|_*fixtures_*)/"
    r"|^(?:imp|ai-docs|docs|example|build|out)/|\.min\.\w+$|\.d\.[cm]?ts$|\.stories\.\w+$|(?:^|/)conftest\.py$"
)


def project_files(root: Path) -> list[str]:
    """Those that are committed, and those that no `.gitignore` keeps out. Installed packages are left out."""
    git = Git(root)
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listing += [f"--exclude={name}/" for name in _INSTALLED]
    paths = (git.maybe(*listing) or "").split("\0")[:-1]
    if not paths:  # it is in no repository, and git reads ignore files only for one
        import tempfile

        with tempfile.TemporaryDirectory(prefix="imp-") as empty:
            git("init", "--bare", "--quiet", empty)
            paths = git.using(GIT_DIR=empty, GIT_WORK_TREE=root).fields(*listing)
    return sorted({path for path in paths if not _IS_INSTALLED.search(path)})


def is_product(path: str) -> bool:
    """Not a test, an example, another's code or a tool's output."""
    return not _NOT_PRODUCT.search(path) and not is_test_code(path)
