"""Where a template comes from. Nothing of it is run, and no host is asked that the user did not name."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

import httpx
from pydantic import BaseModel, ConfigDict

from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.processes.child import capture
from runtime.base.secrets import is_env_file
from runtime.git.command import outside_git
from runtime.setup.account.registry import download_template
from runtime.setup.templates import archive
from runtime.setup.templates.archive import Files

STARTER = "starter"

_STARTER_FOLDER = Path(__file__).parents[2] / "assets" / "starter"
_REMOTE = re.compile(r"(https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:", re.I)
_TARBALL = re.compile(r"\.(tgz|tar(\.(gz|bz2|xz))?)$", re.I)
_GIT_SECONDS = 300


class Source(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    place: str
    ref: str = ""
    api: str = ""

    @classmethod
    def of(cls, place: str, ref: str = "", api: str = "") -> "Source":
        """A path is made absolute, so that an install can go on from any folder."""
        place = place.strip()
        if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@|https?://.*\?", place, re.I):
            raise UsageError(
                "The template's address holds a login or a query, which imp must not save. "
                "Leave the login to git's credential helper, or download the tarball first."
            )
        if ref.startswith("-") or not (place + ref).isprintable():
            raise UsageError("The template or its ref is no usable name. Check what you typed.")
        if not (api or place == STARTER or _REMOTE.match(place)):
            if not os.path.exists(path := os.path.expanduser(place)):
                raise UsageError(
                    f"There is no template `{place}`. Give `{STARTER}`, a folder, a tarball, a git URL, "
                    "or an id along with --api."
                )
            place = os.path.abspath(path)
        if ref and not api and (place == STARTER or _TARBALL.search(place) or os.path.isfile(place)):
            raise UsageError("Only a repository or a registry has refs. Leave --template-ref out.")
        return cls(place=place, ref=ref, api=api)

    @property
    def name(self) -> str:
        """Without the host or path, which are not for the project's history."""
        last = re.split(r"[/:]", self.place.rstrip("/"))[-1]
        return _TARBALL.sub("", last).removesuffix(".git")

    def fetch(self) -> Files:
        try:
            with tempfile.TemporaryDirectory(prefix="imp-template-") as scratch:
                files = self._read(Path(scratch))
        except OSError as error:
            raise ImpError(f"The template cannot be read: {error}. Mend that and try again.") from None
        if not files:
            raise ImpError(f"The template {self.name} has no files. Name another.")
        return files

    def _read(self, scratch: Path) -> Files:
        if self.api:
            return archive.unpack(download_template(self.api, self.place, self.ref, scratch))
        if self.place == STARTER:
            return archive.read_folder(_STARTER_FOLDER, archive.walk(_STARTER_FOLDER))
        if self.place.lower().startswith("http") and _TARBALL.search(self.place):
            return archive.unpack(_download(self.place, scratch / "template"))
        path = Path(self.place)
        is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
        if _REMOTE.match(self.place) or self.ref or is_bare:
            return archive.unpack(asyncio.run(_export(self.place, self.ref, scratch)))
        return _working_files(path) if path.is_dir() else archive.unpack(path)


def _working_files(folder: Path) -> Files:
    """Someone works in it, so what git ignores and their keys stay behind."""
    return archive.read_folder(folder, (path for path in archive.listing(folder) if not is_env_file(path)))


async def _export(url: str, ref: str, scratch: Path) -> Path:
    env = outside_git() | {"GIT_TERMINAL_PROMPT": "0"}
    for args in (
        ["init", "--quiet", "--bare", "."],
        ["fetch", "--quiet", "--depth=1", "--", url, ref or "HEAD"],
        ["-c", "core.autocrlf=false", "archive", "--prefix=template/", "--output=template.tar", "FETCH_HEAD"],
    ):
        done = await capture(["git", *args], cwd=scratch, env=env, timeout=_GIT_SECONDS)
        if done.code:
            said = "it took too long" if done.timed_out else text.headline(done.stderr.strip(), 200)
            raise ImpError(f"git could not fetch {url} ({said}). Check the address, the ref and your access.")
    return scratch / "template.tar"


def _download(url: str, file: Path) -> Path:
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as answer, file.open("wb") as stream:
            if not answer.is_success:
                raise ImpError(f"{url} answered {answer.status_code}. Check the address.")
            for chunk in answer.iter_bytes():
                if stream.tell() + len(chunk) > archive.LARGEST:
                    raise ImpError(f"{url} is over {archive.LARGEST // 10**6} MB. Make it smaller.")
                stream.write(chunk)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ImpError(f"{url} could not be fetched ({type(error).__name__}). Check the address.") from None
    return file
