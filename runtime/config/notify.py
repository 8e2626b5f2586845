"""Telling a webhook, Slack, Discord or Telegram that a run has ended."""

import asyncio
from typing import Any, NamedTuple

import httpx

from runtime.config.roster.models import Notify, NotifyEvent, NotifyTarget
from runtime.config.settings import describe_target

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Delivery(NamedTuple):
    target: str
    error: str | None


async def deliver(
    settings: Notify, event: NotifyEvent, sentence: str, facts: dict[str, Any]
) -> list[Delivery]:
    """Never raises, and no error holds more of a URL than its host."""
    seconds = min(max(settings.timeout_ms, 500), 20_000) / 1000
    posts = (_post(target, _body(target, event, sentence, facts), seconds) for target in settings.targets)
    errors = await asyncio.gather(*posts)
    return [Delivery(describe_target(t), error) for t, error in zip(settings.targets, errors, strict=True)]


def _body(target: NotifyTarget, event: str, sentence: str, facts: dict[str, Any]) -> dict[str, Any]:
    quiet = sentence[:1800].replace("@", "@\u200b")  # no longer a mention, to any of the chats
    match target.kind:
        case "slack":
            escaped = quiet.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            return {"text": escaped, "mrkdwn": False}
        case "discord":
            return {"content": quiet, "allowed_mentions": {"parse": []}}
        case "telegram":
            return {"chat_id": target.chat_id, "text": quiet}
    return {"event": event, **facts}


async def _post(target: NotifyTarget, body: dict[str, Any], seconds: float) -> str | None:
    try:
        url = httpx.URL(target.url)
        is_local = url.host in _LOOPBACK
        if url.scheme != "https" and not (url.scheme == "http" and is_local):
            return "the URL must start with https://"
        if target.kind == "telegram":
            if not target.chat_id:
                return "a telegram target needs a chat_id"
            url = url.copy_with(path=url.path.rstrip("/").removesuffix("/sendMessage") + "/sendMessage")
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(trust_env=not is_local, timeout=None) as client,
        ):
            response = await client.post(url, json=body)
    except TimeoutError:
        return f"no answer within {seconds:g} s"
    except Exception as error:  # its message may quote the URL
        return f"could not be reached ({type(error).__name__})"
    return None if response.is_success else f"answered with status {response.status_code}"
