"""Long work in a thread rests while a key is answered. Python would share its time evenly between the two."""

import threading
import time

_ANSWER_SECONDS = 0.025
_BETWEEN_KEYS = 0.2  # the longest pause in a run of them
_until = 0.0


def key_came() -> None:
    global _until
    _until = time.monotonic() + _ANSWER_SECONDS


def is_typing() -> bool:
    return time.monotonic() < _until + _BETWEEN_KEYS


def give_way() -> None:
    """Call it between small steps."""
    if (left := _until - time.monotonic()) > 0 and threading.current_thread() is not threading.main_thread():
        time.sleep(left)
