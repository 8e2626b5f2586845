"""Copying a file so that it shares its blocks with the original until one of them changes."""

import fcntl
import os
import shutil
import sys
from contextlib import suppress

_FICLONE = 0x40049409


def clone(source: str, target: str) -> bool:
    """With its mode and times. False where the disk cannot, as ext4 cannot. Btrfs, XFS and APFS can."""
    if sys.platform == "darwin":
        import ctypes

        is_cloned = ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0
    else:
        is_cloned = False
        with suppress(OSError), open(source, "rb", 0) as theirs, open(target, "xb", 0) as ours:
            is_cloned = fcntl.ioctl(ours, _FICLONE, theirs.fileno()) == 0
    if is_cloned:
        shutil.copystat(source, target)
    return bool(is_cloned)
