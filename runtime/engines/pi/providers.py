"""Adding an OpenAI-compatible provider to Pi's own settings."""

import ipaddress
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from runtime.base.errors import ImpError, UsageError
from runtime.base.files import private_dir, write_private
from runtime.engines.pi.engine import STATE

_NO_KEY = "none"  # Pi offers no model of a provider that has no key at all


class Added(NamedTuple):
    models: list[str]  # as the roster names them
    problem: str  # why the connection failed; it was saved all the same
    folder: Path


def add_provider(name: str, url: str, models: Sequence[str] = (), key: str = "", key_env: str = "") -> Added:
    """Without `models`, it gets those that the server lists. All else in Pi's files stays."""
    base = _checked(name, url, key_env, has_key=bool(key or key_env))
    folder = STATE.path(os.environ)
    old, login = _providers(_read(folder / "models.json")).get(name), _read(folder / "auth.json").get(name)
    if login and (not old or login.get("type") != "api_key"):
        raise ImpError(
            f"Pi already has a login named {name}, which would be sent there. Choose another name."
        )
    kept = "" if key or key_env else str((login or {}).get("key") or (old or {}).get("apiKey") or _NO_KEY)
    if kept not in ("", _NO_KEY) and httpx.URL((old or {}).get("baseUrl", "")).netloc != base.netloc:
        raise ImpError(
            f"{name} has a key for another server. Give the key for this one, or choose another name."
        )

    offered, problem = _try(base, key or os.environ.get(key_env, "") or _literal(kept), models)
    if problem and (old or not models):
        raise ImpError(f"{problem} Nothing was saved." + " --model saves it untried." * (not old))
    chosen = list(dict.fromkeys(models or offered))
    with _locked(private_dir(folder) / "auth.json"):
        settings, logins = _read(folder / "models.json"), _read(folder / "auth.json")
        entry = _providers(settings).setdefault(name, {"api": "openai-completions"})
        known = entry.setdefault("models", [])
        known += [{"id": model} for model in chosen if all(each.get("id") != model for each in known)]
        entry["baseUrl"] = str(base)
        if key or key_env or not old:
            # To Pi, `$` starts a variable and `!` a command.
            written = f"${{{key_env}}}" if key_env else re.sub(r"\$|^!", r"$\g<0>", key or _NO_KEY)
            logins[name] = {**logins.get(name, {}), "type": "api_key", "key": written}
        for file, content in (("auth.json", logins), ("models.json", settings)):
            write_private((folder / file).resolve(), json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    return Added([f"{name}/{model}" for model in chosen], problem, folder)


def _checked(name: str, url: str, key_env: str, has_key: bool) -> httpx.URL:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,39}", name):
        raise UsageError("A provider's name is lower-case letters, digits, `.`, `_` and `-`, as in ollama.")
    if not re.fullmatch(r"(?:[A-Z_][A-Z0-9_]*)?", key_env):
        raise UsageError("Give the name of the variable that holds the key, such as GATEWAY_KEY.")
    with suppress(httpx.InvalidURL):
        base = httpx.URL(url.strip().rstrip("/").removesuffix("/chat/completions"))
        if base.scheme in ("http", "https") and base.host and not (base.userinfo or base.query):
            if has_key and base.scheme == "http" and not _is_near(base.host):
                raise UsageError(f"The key would go to {base.host} unencrypted. Use https://.")
            return base.copy_with(path="/v1") if base.path == "/" else base
    raise UsageError("Give the server's address with no key in it, as in http://localhost:11434/v1.")


def _is_near(host: str) -> bool:
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    return "." not in host or host.endswith((".local", ".internal", ".lan"))


def _literal(stored: str) -> str:
    """A stored key as Pi would read it. A command is not run."""
    found = re.sub(r"\$([$!])|\$\{?(\w+)\}?", lambda each: each[1] or os.environ.get(each[2], ""), stored)
    return "" if stored.startswith("!") or stored == _NO_KEY else found


def _try(base: httpx.URL, key: str, models: Sequence[str]) -> tuple[list[str], str]:
    """The models that the server lists, and what went wrong."""
    if not re.fullmatch(r"[!-~]*", key):
        raise UsageError("The key has a space or another character that no key has. Copy it again.")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        with httpx.Client(headers=headers, timeout=20, trust_env=not _is_near(base.host)) as client:
            answer = client.get(f"{base}/models")
            if answer.status_code in (404, 405, 501) and models:  # some gateways list nothing
                hello = {"model": models[0], "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
                client.post(f"{base}/chat/completions", json=hello).raise_for_status()
                return [], ""
            offered = [str(each["id"]) for each in answer.raise_for_status().json()["data"] or ()]
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        return [], f"{base} answered {status}. Check the {'key' if status in (401, 403) else 'address'}."
    except httpx.HTTPError as error:
        return [], f"{base} could not be reached ({type(error).__name__}). Is the server running?"
    except (ValueError, LookupError, TypeError):
        return [], f"{base}/models is not an OpenAI-style list. Check the address."
    return offered, "" if offered or models else f"{base} lists no model. Load one first."


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes().strip() or b"{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ImpError(
            f"{path} is not plain JSON ({error}), so imp leaves it alone. Edit it by hand."
        ) from None
    if not isinstance(content, dict):
        raise ImpError(f"{path} does not hold a JSON object, so imp leaves it alone.")
    return content


def _providers(settings: dict[str, Any]) -> dict[str, Any]:
    providers: dict[str, Any] = settings.setdefault("providers", {})
    return providers


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Pi's own lock, which it takes to refresh a login."""
    lock, deadline = path.with_name(f"{path.name}.lock"), time.monotonic() + 10
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise ImpError(f"Pi holds {lock}. If no Pi is running, delete that folder.") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.rmdir()
