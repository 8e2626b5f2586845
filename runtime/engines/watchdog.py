"""When to stop waiting for an engine."""

from runtime.base.text import duration
from runtime.engines.adapter import Adapter
from runtime.engines.events import Answer, EngineFailure, FailureKind
from runtime.engines.failures import classify

_TICK = 1.0
# Retry notices in a row that settle the matter. A first 401 may only be a token due for a refresh.
_ENOUGH: dict[FailureKind, int] = {"limit": 1, "login": 2, "throttle": 3}


class Watchdog:
    """Counts only the time spent waiting for the engine, so a slow reader never makes it look stalled."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._patience = adapter.request.timeouts
        self._silent = self._retrying = self._lingering = 0.0
        self._retries_seen = 0

    @property
    def tick(self) -> float:
        """The longest wait before `verdict` is due again."""
        limits = (self._patience.silent, self._patience.lingering)
        return min([_TICK, *(limit / 4 for limit in limits if limit > 0)])

    def waited(self, seconds: float, heard: bool) -> None:
        self._silent = 0 if heard else self._silent + seconds
        self._retrying = self._retrying + seconds if self._adapter.retries else 0
        self._lingering = self._lingering + seconds if self._adapter.settled else 0

    def verdict(self) -> Answer | EngineFailure | None:
        """The outcome to end the engine with, or None to wait on."""
        adapter, timeouts = self._adapter, self._patience
        if adapter.settled and adapter.outcome:
            is_due = not adapter.grace or 0 < timeouts.lingering * adapter.grace <= self._lingering
            return adapter.outcome if is_due else None
        if 0 < timeouts.silent <= self._silent:
            if isinstance(adapter.outcome, Answer):
                return adapter.outcome
            return EngineFailure("stall", f"It wrote nothing for {duration(timeouts.silent)} and was ended.")
        # Judged only on a new notice: after the last one, the model may be thinking in silence.
        seen, self._retries_seen = self._retries_seen, len(adapter.retries)
        return self._judge_retries() if self._retries_seen > seen else None

    def _judge_retries(self) -> EngineFailure | None:
        retries = self._adapter.retries
        failure = classify(retries[-1])
        enough = _ENOUGH.get(failure.kind, 0)
        if enough and [classify(cause).kind for cause in retries[-enough:]] == [failure.kind] * enough:
            return failure
        if 0 < self._patience.retrying <= self._retrying:
            return EngineFailure(
                "stall", f"It only retried for {duration(self._retrying)}: {failure.message}"
            )
        return None
