"""imp as a user gets it: built, and installed into an environment of its own."""

import shutil
import subprocess
import sys
import sysconfig

from tests.support.tools import REPO


def install(box, source="wheel"):
    """From a wheel or from a git URL. Returns the new environment, which is in `box.out`."""
    clone, venv = box.out / "imp", box.out / "venv"
    for name in box.git(
        "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard", cwd=REPO
    ).splitlines():
        if not name.startswith(("tests/", "snapshots/", "docs/")) and (REPO / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, clone / name)
    box.sh(f"cd {clone}; git init; git add -A; git commit -m all")

    def pip(*args):
        # Our environment lends the build backend and the libraries, so that nothing is downloaded.
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--quiet"]
        subprocess.run([venv / "bin/python", "-m", "pip", *args, *offline], env=box.env, check=True)

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "lent.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        pip("wheel", clone, "--wheel-dir", box.out)
    pip(
        "install",
        "--ignore-installed",
        next(box.out.glob("*.whl")) if source == "wheel" else f"git+file://{clone}",
    )
    shutil.rmtree(clone)
    return venv
