"""The real command on a real terminal device."""

import os
import pty
import select
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from widgets.kitty import KittyKeys

WORDS = "请添加一个导出功能"
TYPED = f"\x1b[32;;{':'.join(str(ord(each)) for each in WORDS)}u"
# It leads the terminal's session, so the SIGHUP goes to it alone. It then tells how the cockpit ended.
LAUNCHER = """
import fcntl, signal, subprocess, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGHUP, lambda *_: None)
sys.exit(subprocess.call([sys.executable, "-P", "-m", "imp_tui"]))
"""


class Terminal:
    def __init__(self, root):
        self.ours, theirs = pty.openpty()
        env = {name: os.environ[name] for name in ("HOME", "PATH")} | {"TERM": "xterm", "LANG": "C.UTF-8"}
        ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.launcher = subprocess.Popen(
            [sys.executable, "-c", LAUNCHER], cwd=root, env=env, start_new_session=True, **ends
        )
        os.close(theirs)
        self.shown = b""

    def see(self, words, after=""):
        os.write(self.ours, after.encode())
        deadline = time.monotonic() + 60
        while words.encode() not in self.shown:
            assert time.monotonic() < deadline, self.shown[-2000:]
            if select.select([self.ours], [], [], 0.1)[0]:
                self.shown += os.read(self.ours, 1 << 16)


@pytest.fixture
def terminal(stage):
    terminal = Terminal(stage.project.root)
    yield terminal
    if terminal.launcher.poll() is None:
        for child in psutil.Process(terminal.launcher.pid).children():
            child.kill()
    terminal.launcher.wait()
    with suppress(OSError):
        os.close(terminal.ours)


@pytest.mark.slow
def test_an_input_method_types_and_ctrl_c_quits_in_a_cyrillic_layout(terminal):
    terminal.see("No runs yet")
    terminal.see("\x1b]2;expenses · imp\x07")
    terminal.see("Workflow", after="n")
    terminal.see(WORDS, after=TYPED)
    terminal.shown = b""
    terminal.see("Press n", after="\x1b[27u")
    terminal.see("\x1b[23;2t", after="\x1b[1089::99;5u")  # the title is put back
    terminal.see("\x1b[?1049l")
    assert terminal.launcher.wait(60) == 0


@pytest.mark.slow
def test_the_cockpit_ends_with_its_terminal_though_no_signal_comes(terminal):
    terminal.see("No runs yet")
    ours, terminal.ours = terminal.ours, -1
    os.close(ours)
    assert terminal.launcher.wait(60) == 0


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("\x1b[1089;5u", "\x1b[99;5u"),  # from a terminal that does not name the base layout's key
        ("\x1b[968::99;5u", "\x1b[99;5u"),  # Greek
        ("\x1b[1089::99;;1089u", "\x1b[1089;;1089u"),  # a letter stays a letter
        ("\x1b[106::99;5u", "\x1b[106;5u"),  # Dvorak's Ctrl+J stays Ctrl+J
        ("\x1b[97:65;2;65u", "\x1b[97;2;65u"),
        ("\x1b[13u\x1b[<0;3;4M\x1b[1;5A\x1b", "\x1b[13u\x1b[<0;3;4M\x1b[1;5A\x1b"),
    ],
)
def test_keys_are_rewritten(sent, read):
    assert KittyKeys().feed(sent) == read


@given(st.lists(st.integers(1, 30), max_size=30))
def test_it_does_not_matter_where_a_read_ends(sizes):
    rest = sent = f"a{TYPED}\x1b[1089::99;5u\x1b\x1b[200~b\x1b[3"
    keys, read = KittyKeys(), ""
    for size in (*sizes, len(sent)):
        read, rest = read + (keys.feed(rest[:size]) if rest else ""), rest[size:]
    each = "".join(f"\x1b[0;;{ord(letter)}u" for letter in WORDS)
    assert read + keys.feed("") == f"a{each}\x1b[99;5u\x1b\x1b[200~b\x1b[3"
