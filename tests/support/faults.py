"""Failing or killing imp at one of a landing's writes, which Python's audit events show from outside."""

import errno
import os
import signal
import sys
from pathlib import Path

_WRITES = {
    f"os.{name}" for name in ("rename", "link", "symlink", "remove", "mkdir", "rmdir", "chmod", "chown")
}
_GIT_WRITES = {"unpack-objects", "read-tree", "checkout-index", "update-index", "update-ref", "commit-tree"}


def inject(top, log, fault=None, at=None, within=("landing/checkout.py",)):
    """Lists each write under `top` in `log`. At number `at`, the fault is `kill` or `fail`."""
    seen, listing = [], os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def is_landing():
        frame = sys._getframe()
        while frame and not frame.f_code.co_filename.endswith(within):
            frame = frame.f_back
        return bool(frame)

    def hook(event, args):
        if event == "subprocess.Popen":
            what = _GIT_WRITES.intersection(args[1])
        elif event in _WRITES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
            what = [str(arg) for arg in args[:2] if isinstance(arg, str | Path) and str(arg).startswith(top)]
        else:
            return
        if not (what and is_landing()):
            return
        seen.append(what)
        os.write(listing, f"{event} {' '.join(what)}\n".encode())
        if len(seen) - 1 != at:
            return
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if event != "subprocess.Popen":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        args[1].insert(1, "--fail")

    sys.addaudithook(hook)
