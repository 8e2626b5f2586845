"""Reading a file of lines that may be huge, still growing, or cut off in the middle of a line."""

from collections.abc import Iterator
from pathlib import Path

from runtime.engines.fields import Json

LONGEST = 16 << 20  # bytes of one line; room for a pasted image, which claude writes twice


class Lines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = 0
        self.size = 0  # as of the last `look`
        self.is_cut_off = False
        self._inode: int | None = None

    @property
    def unread(self) -> int:
        return 0 if self.is_cut_off else self.size - self.position

    def look(self) -> bool:
        """Take note of what was added. False if the file is no longer the one that was read."""
        status = self.path.stat()
        is_same = self._inode in (None, status.st_ino) and status.st_size >= self.size
        self.is_cut_off &= status.st_size == self.size
        self._inode, self.size = status.st_ino, status.st_size
        return is_same

    def __iter__(self) -> Iterator[tuple[int, str | None]]:
        """Each new line and its offset. A line that is too long is None."""
        if not self.unread:
            return
        with open(self.path, "rb") as file:
            file.seek(self.position)
            while (offset := self.position) < self.size:
                piece = file.readline(LONGEST)
                line: str | None = _decode(piece)
                while len(piece) == LONGEST and not piece.endswith(b"\n"):
                    line, piece = None, file.readline(LONGEST)
                if not piece.endswith(b"\n") and not isinstance(Json.parse(line or "").value, dict):
                    self.is_cut_off = True  # for now: its writer may yet finish it
                    return
                self.position = file.tell()
                self.size = max(self.size, self.position)
                yield offset, line


def line_at(path: Path, offset: int) -> str:
    with open(path, "rb") as file:
        file.seek(offset)
        return _decode(file.readline(LONGEST))


def opening(path: Path) -> str:
    """A text file, up to the length of a line."""
    with open(path, "rb") as file:
        return _decode(file.read(LONGEST))


def _decode(line: bytes) -> str:
    return line.decode(errors="replace").removeprefix("\ufeff").rstrip("\r\n")
