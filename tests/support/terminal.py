"""A program in a pseudo-terminal, for what behaves differently without one."""

import os
import pty
import select
import subprocess
from contextlib import contextmanager

from tests.support.project import wait_for


@contextmanager
def terminal(argv, cwd, env):
    """Gives `expect(words, then)`, which waits for the words and types. The program must then end well."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env, seen = env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}, bytearray()

    def expect(words, then=b"", again=False):
        """With `again`, what has been shown so far does not count."""

        def shows():
            while select.select([ours], [], [], 0)[0]:
                seen.extend(os.read(ours, 65536))
            return words.encode() in seen

        if again:
            seen.clear()
        wait_for(shows)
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
