"""Makes `.venv` a layer over the Python that runs this, so that an install leaves that Python as it is.

This runs in the project's interpreter, from 3.7 on.
"""

from __future__ import annotations

import site
import sys
import sysconfig
import venv
from pathlib import Path


def main() -> None:
    layer = Path(".venv").absolute()
    venv.create(layer, symlinks=True)
    below = [*site.getsitepackages(), *[site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)]
    lines = [f"import site; site.addsitedir({folder!r})\n" for folder in below]
    (next(layer.glob("lib/*/site-packages")) / "~below.pth").write_text("".join(lines))
    # The launchers below name their own Python, which does not see the layer.
    for script in Path(sysconfig.get_path("scripts")).iterdir():
        if script.is_file() and script.stat().st_size < 2000 and not (layer / "bin" / script.name).exists():
            first, _, rest = script.read_bytes().partition(b"\n")
            if first.startswith(f"#!{Path(sys.executable).parent}/python".encode()):
                copy = layer / "bin" / script.name
                copy.write_bytes(f"#!{layer}/bin/python\n".encode() + rest)
                copy.chmod(0o755)


if __name__ == "__main__":
    main()
