"""A cost for the tokens that an engine has not priced, from the table that genai-prices ships."""

from dataclasses import replace

from runtime.engines.events import Event, Spawned, Spend, Usage


def list_price(usage: Usage, model: str) -> float:
    """0 if the table does not know the model."""
    import genai_prices  # it takes a third of a second to load

    counts = genai_prices.Usage(
        input_tokens=usage.tokens - usage.output,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return float(genai_prices.calc_price(counts, model.rpartition("/")[2]).total_price)
    except (LookupError, ValueError):
        return 0.0


class Estimator:
    """Prices each Spend that has no cost, and takes that back when the engine gives its own figure."""

    def __init__(self) -> None:
        self._standing = 0.0  # estimated since the engine's last figure

    def priced(self, event: Event, model: str) -> Event:
        if isinstance(event, Spawned):  # a new process knows nothing of what the last one spent
            self._standing = 0.0
        if not isinstance(event, Spend):
            return event
        if event.usage.cost:
            change, self._standing = -self._standing, 0.0
        else:
            change = list_price(event.usage, name) if (name := event.model or model) else 0.0
            self._standing += change
        return replace(event, usage=event.usage + Usage(cost=change, estimated_cost=change))
