"""The command that serves a project while it is being developed, on the port in $PORT."""

import re
from pathlib import Path

from runtime.config.detect.manifests import dig, package_json
from runtime.config.detect.node import manager_of

# These take no notice of $PORT.
_TAKES_PORT_OPTION = re.compile(r"(?:^|&& *)(?:vite|astro|ng)\b[^&|;]*$")


def dev_command(root: Path) -> str:
    """Empty if none is known."""
    package = package_json(root)
    for name in ("dev", "start"):
        if isinstance(script := dig(package, "scripts", name), str):
            manager = manager_of(root)
            option = (
                f'{" --" * (manager == "npm")} --port "$PORT"' if _TAKES_PORT_OPTION.search(script) else ""
            )
            return f"{manager} run {name}{option}"
    if (root / "manage.py").is_file():
        return 'python3 manage.py runserver "$PORT"'
    return 'bin/rails server --port "$PORT"' if (root / "bin/rails").is_file() else ""
