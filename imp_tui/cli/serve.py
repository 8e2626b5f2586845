"""`imp serve`."""

import os
import re
import secrets

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.project import Project


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=4700, help="The port (4700); 0 takes a free one."
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen (127.0.0.1).")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Another name that clients may call it by.")
@click.option(
    "--trust",
    "trusts",
    is_flag=True,
    help="Trust the project's tools and its code for the engines, as they are now.",
)
@json_option
def serve(port: int, host: str, allow_host: tuple[str, ...], trusts: bool, as_json: bool) -> None:
    """Serve the chat, the project's knowledge, files and runs over HTTP, until Ctrl+C.

    Every route but /health needs `Authorization: Bearer TOKEN`. The token is IMP_SERVE_TOKEN, or else
    a new one, which is printed.

    \b
    POST /chat {"message": "…"}   the answer as SSE, or with ?format=jsonl
    POST /chat/steer, /chat/abort
    GET  /approvals               POST /approvals/ID {"approve": true}
    GET  /conversations           POST; GET, PATCH or DELETE /conversations/ID
    GET  /ws                      a WebSocket for chats and runs
    GET  /info, /providers, /models, /skills, /prompt-templates, /commands
    GET  /sessions, /knowledge/search?q=, /memory
    GET  /files/PATH              PUT, DELETE; POST /files {"move": "a", "to": "b"}
    GET  /db                      POST /db/query {"sql": "…"}
    GET  /runs, /runs/ID/events   POST /runs {"prompt": "…"}, /runs/ID/stop
    GET  /health, /health/ready, /metrics
    """
    from imp_tui.server import app, auth
    from runtime.chat import trust
    from runtime.chat.conversations import Conversations
    from runtime.chat.launch import CHATTING, TOKEN_VARIABLE, engine_named
    from runtime.chat.tools import own
    from runtime.config.settings import machine_settings

    given = os.environ.pop(TOKEN_VARIABLE, "").strip()  # no run's agent may inherit it
    if not re.fullmatch(r"[!-~]*", given):
        raise UsageError(f"{TOKEN_VARIABLE} must fit in a header: use ASCII letters and signs, and no space.")
    if not host.strip():
        raise UsageError("--host is empty. Give an address, such as 127.0.0.1.")
    project, token = Project.find(), given or secrets.token_urlsafe(24)
    engine = engine_named(machine_settings().chat.engine)  # broken rules are told now
    listening = auth.listen(host, port)
    address, port = listening.getsockname()[:2]
    for name in CHATTING if trusts else ():
        if name == engine.name or trust.code_files(project, name):
            trust.set_trust(project, True, name)
    chats = Conversations(project)
    chats.mask.add([token])
    os.chdir(project.root)  # for the paths in its own code
    code = own.load(project)

    def announce() -> None:
        url = f"http://{auth.authority(host, port)}"
        if as_json:
            print_json({"url": url, "token": None if given else token}, indent=None)
        else:
            say(url)
            say(f"The token is {TOKEN_VARIABLE}." if given else f"Token: {token}")
            say("Keep the token private: it can start agents. Ctrl+C ends the server.")
        if not (address.startswith("127.") or address == "::1"):
            say(
                "! Other machines can reach this, and it is not encrypted. Put TLS before it.",
                "warn",
                err=True,
            )
        for problem in code.problems:
            say(f"! {chats.mask.text(problem)}", "warn", err=True)
        if trust.engine_trusts(project, engine.name) is False:
            files = trust.untrusted(project, engine.name)
            say(
                f"! {engine.title} works without {text.listing(files)}. Read them, then add --trust.",
                "warn",
                err=True,
            )

    app.serve(app.make_app(chats, auth.Auth(token, host, port, allow_host), code), listening, announce)
