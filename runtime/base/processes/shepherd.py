"""Runs one command and ends everything it started, also when imp itself is killed.

Usage: python -I -S shepherd.py LIFELINE_FD HELD_FDS PSUTIL_FOLDER PROGRAM [ARG...]

The lifeline is a pipe that only imp writes to: its end of file means "stop". This file runs by path
and imports little, because it starts once for every engine and check.
"""

import os
import select
import signal
import sys
import time

GRACE_SECONDS = 2.0
MARK = "IMP_SHEPHERD"


def adopt_orphans() -> bool:
    """On Linux, have daemons re-parented to us and not to init, so they stay our descendants."""
    if sys.platform != "linux":
        return False
    import ctypes

    set_child_subreaper = 36
    return bool(ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0) == 0)


def reap(exits: dict[int, int]) -> bool:
    """Collect the children that ended. True while any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            exits[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def end_flock(mark: str | None, exits: dict[int, int]) -> None:
    """SIGTERM, a grace, then SIGKILL. Where orphans cannot be adopted, `mark` finds them."""
    import psutil

    def flock() -> set[psutil.Process]:
        found = set(psutil.Process().children(recursive=True))
        for process in psutil.process_iter(["environ"]) if mark else ():
            if (process.info["environ"] or {}).get(MARK) == mark:
                found.add(process)
        return found

    asked: set[psutil.Process] = set()
    start = time.monotonic()
    while (waited := time.monotonic() - start) < 2 * GRACE_SECONDS:
        living = flock() | {process for process in asked if process.is_running()}
        if not living:
            return
        for process in living if waited > GRACE_SECONDS else living - asked:
            try:
                process.send_signal(signal.SIGKILL if waited > GRACE_SECONDS else signal.SIGTERM)
            except psutil.Error:
                continue
        asked |= living
        time.sleep(0.02)
        reap(exits)


def main(lifeline_fd: str, held_fds: str, psutil_folder: str, *command: str) -> int:
    sys.path.append(psutil_folder)
    lifeline = int(lifeline_fd)
    for descriptor in (lifeline, *map(int, held_fds.split())):
        os.set_inheritable(descriptor, False)
    adopting = adopt_orphans()
    mark = os.urandom(8).hex()

    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    stops = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    for number in (signal.SIGCHLD, *stops):
        signal.signal(number, lambda *_: None)

    try:
        child = os.posix_spawnp(
            command[0],
            command,
            {**os.environ, MARK: mark},
            setpgroup=0,  # so that its `kill 0` spares us
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]}: {error.strerror}\n"))
        return 127
    os.close(0)  # or a writer would never learn that the command has stopped reading

    exits: dict[int, int] = {}
    while child not in exits:
        ready, _, _ = select.select([lifeline, woken], [], [])
        if lifeline in ready or set(os.read(woken, 256)) & set(stops):
            break
        reap(exits)
    if reap(exits) or not adopting:
        end_flock(None if adopting else mark, exits)
    code = exits.get(child, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
