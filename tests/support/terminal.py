"""A program in a pseudo-terminal, for what behaves differently without one."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager

from tests.support.project import wait_for


@contextmanager
def terminal(argv, cwd, env):
    """Gives `expect(pattern, then)`, which waits for that in the output since the last keys, and types.

    Afterwards the program must end with 0.
    """
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env, seen = env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}, bytearray()

    def text():
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return re.sub(r"\x1b\[[\d;?]*\w", "", seen.decode(errors="replace"))

    def expect(pattern, then=b""):
        try:
            wait_for(lambda: re.search(pattern, text(), re.DOTALL))
        except AssertionError:
            raise AssertionError(f"{pattern!r} never showed: {' '.join(text().split())[-2000:]}") from None
        if then:
            seen.clear()
            os.write(ours, then)

    process = subprocess.Popen(argv, cwd=cwd, env=env, **streams)
    try:
        yield expect
        wait_for(lambda: expect("") or process.poll() is not None)
        assert process.returncode == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
