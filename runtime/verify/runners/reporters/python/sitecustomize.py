"""Every Python under a test command loads this at start, so its syntax is valid in all of them."""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))

if "IMP_TEST_REPORTS" in os.environ and sys.hexversion >= 0x03080000:
    # Coverage tools leave out code whose file name is in angle brackets, so the project's totals stay.
    with open(os.path.join(here, "imp_runners.py"), "rb") as file:
        exec(compile(file.read(), "<imp reporter>", "exec"), {"__name__": "imp_runners"})  # imp-scan: ignore

# Python loads only the first module of this name, so the one that this file hides is loaded here.
if sys.hexversion >= 0x03050000:
    from importlib.machinery import PathFinder

    folders = [os.path.abspath(folder) for folder in sys.path]
    later = folders[folders.index(here) :] if here in folders else []
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))
