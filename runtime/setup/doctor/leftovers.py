"""What a template should have lost when it was cut down to its addons."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.setup.doctor.findings import Finding
from runtime.setup.install.preview import Preview
from runtime.setup.install.template import Record
from runtime.setup.templates import archive, markers
from runtime.setup.templates.addons import CATALOG


def leftovers(root: Path) -> Iterator[Finding]:
    """Only in a project that was made from a template: in a template itself, these are its content."""
    try:
        if not (record := Record.read(Preview(root))):
            return
    except ImpError as error:
        yield Finding("template", "fail", str(error))
        return
    is_uncut, marked = os.path.lexists(root / CATALOG), list(_marked(root))
    if is_uncut:
        yield Finding(
            "template", "fail", f"{CATALOG} is left over. Delete it, and the addons you do not want."
        )
    if marked:
        fix = "Delete those lines, and the block between them unless you want it."
        yield Finding("template", "fail", f"Addon markers are left at {text.listing(marked, 3)}. {fix}")
    if not (is_uncut or marked):
        yield Finding("template", "ok", f"nothing is left over; addons: {', '.join(record.addons) or 'none'}")


def _marked(root: Path) -> Iterator[str]:
    for path in sorted(archive.listing(root)):
        file = root / path
        with suppress(OSError):
            is_plain = file.is_file() and not file.is_symlink() and file.stat().st_size <= markers.LARGEST
            if is_plain and markers.is_searched(path) and not path.startswith("imp/"):
                yield from (f"{path}:{line}" for line, _ in markers.markers_in(file.read_bytes())[:1])
