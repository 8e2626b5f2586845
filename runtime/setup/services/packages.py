"""Steps that change the project's own files: dependency updates and shadcn/ui."""

import filecmp
import re
import shutil

from runtime.base import clock, text
from runtime.base.errors import ImpError
from runtime.base.files import private_dir
from runtime.config.detect.manifests import upwards
from runtime.git.command import Git
from runtime.setup.services.ledger import own_folder
from runtime.setup.services.programs import SHADCN
from runtime.setup.services.site import Site

_OTHER_MANAGERS = {
    "pnpm-lock.yaml": "pnpm update",
    "yarn.lock": "yarn upgrade-interactive",
    "bun.lock": "bun update",
    "bun.lockb": "bun update",
}


async def update(site: Site) -> None:
    if not (site.root / "package.json").is_file():
        raise ImpError("There is no package.json, and this step updates only npm's packages.")
    for lock, command in _OTHER_MANAGERS.items():
        if any((folder / lock).exists() for folder in upwards(site.root)):
            raise ImpError(f"Run `{command}` yourself: npm would leave a second lockfile beside {lock}.")
    await site.run("npm", "update", "--save")


async def set_up_shadcn(site: Site) -> None:
    if not (site.root / "components.json").exists():
        await _sparing_code(site, *SHADCN, "init", "--defaults", "--yes")
    if blocks := re.findall(r"[\w-]+", site.get("SHADCN_BLOCKS")):
        await _sparing_code(site, *SHADCN, "add", "--yes", "--overwrite", *blocks)


async def _sparing_code(site: Site, *argv: str) -> None:
    """shadcn either asks before it overwrites or just does. So it does, and the user's code is put back."""
    copies = own_folder(site.project) / f"before-shadcn.{clock.stamp().replace(':', '-')}"
    listed = Git(site.root).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = [
        path for path in listed if re.search(r"\.(?:[jt]sx?|css)$", path) and (site.root / path).is_file()
    ]
    for path in paths:
        shutil.copy2(site.root / path, private_dir((copies / path).parent))
    try:
        await site.run(*argv)
    finally:
        spared = []
        for path in paths:
            if (site.root / path).exists() and filecmp.cmp(site.root / path, copies / path, shallow=False):
                (copies / path).unlink()
            elif path.endswith(".css"):  # the theme belongs there
                site.notes.append(f"shadcn changed {path}. The old one is {copies / path}.")
            else:
                shutil.copy2(copies / path, site.root / path)
                spared.append(path)
        site.notes += [f"Yours were kept: {text.listing(spared)}."] * bool(spared)
