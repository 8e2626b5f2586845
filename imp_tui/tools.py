"""The public API for a project's own tools and HTTP routes. See docs/tools.md."""

from runtime.chat.tools.own import Refusal, route, tool

__all__ = ["Refusal", "route", "tool"]
