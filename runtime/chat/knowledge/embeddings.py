"""Vectors from an OpenAI-compatible endpoint, if this machine names one. A project cannot."""

import math
import os
from array import array
from collections.abc import Sequence

import httpx

from runtime.base.errors import ImpError
from runtime.config.roster.models import Embeddings

_BATCH = 64


def embed(endpoint: Embeddings, texts: Sequence[str]) -> list["array[float]"]:
    """Of length one, so that a dot product is their cosine."""
    key = os.environ.get(endpoint.key_env, "") if endpoint.key_env else ""
    vectors = []
    try:
        with httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=60) as client:
            for start in range(0, len(texts), _BATCH):
                asked = {"model": endpoint.model, "input": texts[start : start + _BATCH]}
                answer = client.post(f"{endpoint.url.rstrip('/')}/embeddings", json=asked).raise_for_status()
                for item in sorted(answer.json()["data"], key=lambda item: item["index"]):
                    length = math.hypot(*item["embedding"]) or 1
                    vectors.append(array("f", (value / length for value in item["embedding"])))
        if len(vectors) != len(texts):
            raise ValueError
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError) as error:
        cause = f"status {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else ""
        raise ImpError(
            f"The embeddings endpoint gave no vectors ({cause or type(error).__name__}). "
            "Mend `embeddings:` in this machine's settings, or remove it to search by words."
        ) from None
    return vectors
