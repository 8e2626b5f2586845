"""Runs one command and ends everything it started, also when imp itself is killed.

Usage: python -I -S shepherd.py LIFELINE_FD HELD_FDS PSUTIL_FOLDER [PATH...] -- PROGRAM [ARG...]

Under Landlock, each PATH may be written, and one that begins with `!` may not be read.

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


def all_but(hidden: list[str]) -> set[str]:
    """The neighbours of each folder on the way to those paths, since Landlock can only allow."""
    ways = {
        "/" + "/".join(path.split("/")[1:end]) for path in hidden for end in range(1, path.count("/") + 1)
    }
    listable = (folder for folder in ways if os.access(folder, os.R_OK))
    found = {entry.path for folder in listable for entry in os.scandir(folder) if not entry.is_symlink()}
    return found - ways - {*hidden}


def landlock(writable: list[str], hidden: list[str]) -> None:
    """From now on this process and its descendants can write only to `writable`, and not read `hidden`."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)

    def call(*args: object) -> int:
        if (result := int(libc.syscall(*args))) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return result

    create_ruleset, add_rule, restrict_self, no_new_privs = 444, 445, 446, 38
    if (abi := call(create_ruleset, None, 0, 1)) < 2:  # it would refuse every move between folders
        raise OSError(0, "it needs Linux 5.19")
    on_files = 1 << 1 | (abi > 2) << 14  # write, truncate
    on_folders = on_files | (1 << 14) - (1 << 4)  # remove, make and move
    read = bool(hidden) << 2
    ruleset = call(create_ruleset, (on_folders | read).to_bytes(8, sys.byteorder), 8, 0)
    rules = [(path, on_folders if os.path.isdir(path) else on_files) for path in writable]
    for path, rights in rules + [(path, read) for path in (all_but(hidden) if hidden else ())]:
        if os.path.exists(path):
            place = os.open(path, os.O_PATH)
            rule = rights.to_bytes(8, sys.byteorder) + place.to_bytes(4, sys.byteorder)
            call(add_rule, ruleset, 1, rule, 0)
            os.close(place)
    libc.prctl(no_new_privs, 1, 0, 0, 0)
    call(restrict_self, ruleset, 0)


def reap(exits: dict[int, int]) -> bool:
    """Collect the children that ended. True while any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            exits[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def end_flock(group: int, mark: str | None, exits: dict[int, int]) -> None:
    """SIGTERM, a grace, then SIGKILL. Where orphans cannot be adopted, `group` and `mark` find them."""
    import psutil

    def flock() -> list[psutil.Process]:
        """Parents first. One that saw its child end would go on to its next step."""
        found = psutil.Process().children(recursive=True)
        for process in psutil.process_iter(["environ"]) if mark else ():
            try:  # macOS hides the environment of its own programs
                if (process.info["environ"] or {}).get(MARK) == mark or os.getpgid(process.pid) == group:
                    found.append(process)
            except OSError:
                continue
        return found

    asked: set[psutil.Process] = set()
    start = time.monotonic()
    while (waited := time.monotonic() - start) < 2 * GRACE_SECONDS:
        living = dict.fromkeys([*flock(), *filter(psutil.Process.is_running, asked)])
        if not living:
            return
        for process in living:
            try:
                if waited > GRACE_SECONDS:
                    process.kill()
                elif process not in asked and process.name() != "bwrap":  # that would kill the others at once
                    process.terminate()
            except psutil.Error:
                continue
        asked.update(living)
        time.sleep(0.02)
        reap(exits)


def main(lifeline_fd: str, held_fds: str, psutil_folder: str, *words: str) -> int:
    paths, command = words[: words.index("--")], words[words.index("--") + 1 :]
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
        if paths:
            hidden = [path[1:] for path in paths if path[0] == "!"]
            landlock([path for path in paths if path[0] != "!"], hidden)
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
    if child in exits and reap(exits) and command[0] == "bwrap":  # its last process is just ending
        select.select([woken], [], [], 0.1)
    if reap(exits) or not adopting:
        end_flock(child, None if adopting else mark, exits)
    code = exits.get(child, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
