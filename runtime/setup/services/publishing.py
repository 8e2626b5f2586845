"""The steps that send the code away: GitHub, and a preview on Vercel. Both send only what is committed."""

import asyncio
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.secrets import is_env_file
from runtime.config.detect.manifests import text_of
from runtime.git.command import Git
from runtime.setup.services import envfile
from runtime.setup.services.keys import is_live, key_named
from runtime.setup.services.programs import LOGINS, VERCEL
from runtime.setup.services.site import Site

_LINK = ".vercel/project.json"
_SECRET = re.compile(r"SECRET|PASSWORD|TOKEN|API_KEY|DEPLOY_KEY|CLAIM_URL")
_MADE_HERE = r"\w*(?:CONVEX_URL|CONVEX_SITE_URL|SUPABASE_URL|SUPABASE_PUBLISHABLE_KEY)"
_NOT_THE_APPS = r"CONVEX_DEPLOY.*|VERCEL_.*|SUPABASE_ACCESS_TOKEN"


async def set_up_github(site: Site) -> None:
    git = _repository(site)
    if git("rev-parse", "--show-prefix"):
        raise ImpError(
            "The project is a part of a larger repository. Run `gh repo create` at the top of that."
        )
    has_origin = "origin" in git("remote").split()
    if has_origin and site.marked("github") != "asked":
        site.notes.append("The repository has its `origin`, so nothing was made or pushed.")
        return
    await site.logged_in(("gh", "auth", "status"), LOGINS["github"])
    await _committed(site, git)
    site.mark("github")
    if not has_origin:  # GitHub itself refuses a second repository of the same name
        await site.run("gh", "repo", "create", site.slug, "--private", "--source", ".", "--remote", "origin")
    await site.run("git", "push", "--set-upstream", "origin", "HEAD", GIT_TERMINAL_PROMPT="0")
    site.mark("github", "pushed")


async def set_up_vercel(site: Site) -> None:
    git, values = _repository(site), _preview_values(site)
    await site.logged_in((*VERCEL, "whoami"), LOGINS["vercel"])
    commit = await _committed(site, git)
    # Vercel uploads what git ignores too, such as `.env` and imp's data. So it gets a clean copy.
    with tempfile.TemporaryDirectory(prefix="imp-preview-") as scratch:
        top = Git(Path(git("rev-parse", "--show-toplevel"))).using(GIT_INDEX_FILE=f"{scratch}/index")
        top("read-tree", commit)
        await asyncio.to_thread(top, "checkout-index", "--all", f"--prefix={scratch}/copy/")
        copy = Path(scratch, "copy", git("rev-parse", "--show-prefix"))
        await _link(site, copy)
        listed = json.loads(await site.run(*VERCEL, "env", "list", "preview", "--format", "json", cwd=copy))
        missing = sorted(values.keys() - {each["key"] for each in listed["envs"]})
        for name in missing:  # the empty branch means all of them
            site.mark("vercel-commit", "")
            await site.run(*VERCEL, "env", "add", name, "preview", "", "--yes", stdin=values[name], cwd=copy)
        if site.marked("vercel-commit") != commit:
            said = await site.run(*VERCEL, "deploy", "--yes", "--target", "preview", cwd=copy)
            site.mark("vercel-address", re.findall(r"https://[\w.-]+", said)[0])
            site.mark("vercel-commit", commit)
    site.notes.append(f"The commit {commit[:7]} is at {site.marked('vercel-address')}")


async def _link(site: Site, copy: Path) -> None:
    if (site.root / _LINK).is_file():
        write_private(copy / _LINK, (site.root / _LINK).read_bytes())
        return
    if (
        not site.marked("vercel")
        and not (await site.attempt(*VERCEL, "project", "inspect", site.slug, cwd=copy)).code
    ):
        raise ImpError(f"Vercel has a project {site.slug}. Run `npx vercel link` to say which one this is.")
    site.mark("vercel")
    await site.run(*VERCEL, "link", "--yes", "--project", site.slug, cwd=copy)
    write_private(site.root / ".vercel/.gitignore", "*\n")
    shutil.copy(copy / _LINK, site.root / _LINK)


def _preview_values(site: Site) -> dict[str, str]:
    """Those of `.env.local` that are the app's: a service's, or named in `.env.example`."""
    example = envfile.parse(text_of(site.root / envfile.EXAMPLE))
    in_force = envfile.in_force(site.root)
    values = {
        name: value
        for name, value in envfile.read(site.root).items()
        if name in in_force
        and (key_named(name) or name in example or re.fullmatch(_MADE_HERE, name))
        and re.fullmatch(r"\w+", name)
        and not re.fullmatch(_NOT_THE_APPS, name)
        and not re.search(r"[/@](?:localhost|127\.0\.0\.1)\b", value)
    }
    if live := [name for name, value in values.items() if is_live(value)]:
        raise ImpError(
            f"{live[0]} in {envfile.NAME} is a live key, and a preview takes test keys. Replace it."
        )
    return values


def _repository(site: Site) -> Git:
    if (git := Git(site.root)).maybe("rev-parse", "--git-dir") is None:
        raise ImpError("This is not a git repository. Run `git init`.")
    return git


async def _committed(site: Site, git: Git) -> str:
    """HEAD, once it is known that no key is in its history. A repository without a commit gets its first."""
    if not git.maybe("rev-parse", "--quiet", "--verify", "HEAD"):
        paths = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        files = (site.root / path for path in paths)
        _refuse_keys(
            site, paths, b"\n".join(file.read_bytes() for file in files if file.is_file()), "would be"
        )
        await site.run("git", "add", "--all", ".")
        await site.run("git", "commit", "--quiet", "--message", "chore: start the project")
    elif git("status", "--porcelain", "."):
        site.notes.append("Your uncommitted changes were not sent.")
    log = ("log", "--format=", "--root", "-m", "--no-renames", "HEAD")
    changes = await asyncio.to_thread(git.raw, *log, "--patch", "--text", "--no-ext-diff", "--no-textconv")
    _refuse_keys(site, [path.strip() for path in git.fields(*log, "--name-only", "-z")], changes, "is")
    return git("rev-parse", "HEAD")


def _refuse_keys(site: Site, paths: list[str], content: bytes, verb: str) -> None:
    example = envfile.read(site.root, envfile.EXAMPLE)
    found = [path for path in paths if is_env_file(path) and path.endswith((".env", ".local"))]
    for name, value in (envfile.read(site.root, ".env") | envfile.read(site.root)).items():
        key = key_named(name)
        is_secret = key.is_secret if key else _SECRET.search(name) and "PUBLIC" not in name
        # What the example shows is a stand-in, unless it is as long as a real key.
        is_real = len(value) > (31 if example.get(name) == value else 11) and "localhost" not in value
        if is_secret and is_real and os.fsencode(value) in content:
            found.append(f"the value of {name}")
    if found:
        raise ImpError(f"Nothing was sent, since {found[0]} {verb} in a commit. Take it out first.")
