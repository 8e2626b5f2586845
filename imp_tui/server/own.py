"""The routes that a project writes itself. They stand behind the same token as imp's."""

import inspect
from typing import Any, get_args, get_origin

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic_core import to_jsonable_python

from imp_tui.server.wire import CHATS, JSON_ADVICE, body, checked
from runtime.base.errors import ImpError
from runtime.chat.tools import own

CODE = web.AppKey("code", own.OwnCode)


class _Anything(BaseModel):
    model_config = ConfigDict(extra="allow")


def add_routes(app: web.Application, code: own.OwnCode) -> None:
    """After imp's own, of which they can replace none."""
    app[CODE] = code
    taken = {resource.canonical.split("/")[1] for resource in app.router.resources()}
    for route in [*code.routes]:
        try:
            if (top := route.path.split("/")[1]) in taken or "{" in top:
                raise ImpError(f"imp may answer {route.path} itself. Begin the path with a word of your own.")
            app.router.add_route(route.method, route.path, _handler(route.function))
        except Exception as error:  # also a path or a parameter's type that cannot be one
            code.routes.remove(route)
            code.problems.append(own.mistake(own.file_of(route.function), error))


def _handler(function: own.Function) -> Handler:
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    takes_request = parameters.pop("request", None) is not None
    # By aliases, since a parameter may have a name that a model uses, such as `json` or `copy`.
    fields: dict[str, Any] = {
        f"given_{name}": (
            Any if each.annotation is each.empty else each.annotation,
            Field(... if each.default is each.empty else each.default, alias=name),
        )
        for name, each in parameters.items()
    }
    shape = create_model(
        "Arguments", __config__=ConfigDict(extra="ignore" if takes_request else "forbid"), **fields
    )
    lists = {name for name, each in parameters.items() if _is_list(each.annotation)}

    async def handle(request: web.Request) -> web.StreamResponse:
        sent = {} if takes_request else dict(await body(request, _Anything))
        query = request.query
        named = {
            name: query.getall(name) if name in lists else query[name] for name in parameters if name in query
        }
        with checked(shape, "It takes" if request.method == "GET" else JSON_ADVICE):
            given = shape.model_validate({**sent, **named, **request.match_info})
        arguments = {name.removeprefix("given_"): value for name, value in given}
        try:
            result = await own.call(function, arguments | ({"request": request} if takes_request else {}))
        except own.Crash as crash:
            raise crash.__cause__ if isinstance(crash.__cause__, web.HTTPException) else crash from None
        if isinstance(result, web.StreamResponse):
            return result
        plain = to_jsonable_python(result, fallback=str, inf_nan_mode="null")  # JSON has no NaN
        return web.json_response(request.app[CHATS].mask(plain))

    return handle


def _is_list(annotation: object) -> bool:
    """Also `list[str] | None`. A query gives one by repeating the name."""
    kinds = (annotation, *get_args(annotation))
    return any((get_origin(kind) or kind) in (list, set, tuple) for kind in kinds)
