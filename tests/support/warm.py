"""`imp` in a fork of a process that has already imported it, which halves the time of a test."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", __name__, "imp_tui.cli.run", "imp_tui.cli.reports", "imp_tui.cli.pr", "httpx"]
)


def _network():
    link = "/proc/thread-self/ns/net"
    return os.path.exists(link) and os.readlink(link)


_USUAL_NETWORK = _network()


def run_imp(args, cwd, env, launcher=(), prepare=None):
    """`prepare` is called in the fork, before imp."""
    if launcher or _network() != _USUAL_NETWORK:  # a fork would leave `loopback_only`
        argv = [*launcher, os.path.join(os.path.dirname(sys.executable), "imp"), *args]
        return subprocess.run(
            argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
        process = _FORKS.Process(target=_main, args=(args, cwd, env, stdout.name, stderr.name, prepare))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        return subprocess.CompletedProcess(args, process.exitcode, stdout.read(), stderr.read())


def _main(args, cwd, env, stdout, stderr, prepare):
    from imp_tui.cli import main

    for descriptor, path in enumerate((os.devnull, stdout, stderr)):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = ["imp", *map(str, args)]
    if prepare:
        prepare()
    main()
