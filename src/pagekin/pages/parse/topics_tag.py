"""The designer's topics: <meta name="topics" content="robotics: 0.8, people">."""

import json
import math
import re
from typing import Any

import polars as pl

TOPICS = pl.List(pl.Struct({"topic": pl.String, "weight": pl.Float64}))
_DECIMAL_COMMA = re.compile(r"([:=]\s*[01]),(\d+\s*(?:[,;|\n]|$))")


def parse_topics(content: str) -> list[dict[str, Any]]:
    """Topics in lower case and in order of name. A weight is 1 unless a number follows a colon.

    Weights are held between 0 and 1, as the entropy of a topic needs.
    """
    weights: dict[str, float] = {}
    for item in re.split(r"[,;|\n]", _DECIMAL_COMMA.sub(r"\1.\2", _from_json(content))):
        name, _, number = item.replace("=", ":").rpartition(":")
        weight = _number(number.strip()) if ":" in item or "=" in item else None
        if name := " ".join((item if weight is None else name).casefold().split()).strip(":"):
            weights[name] = max(weights.get(name, 0.0), 1.0 if weight is None else weight)
    scale = max([1.0, *weights.values()])
    return [{"topic": name, "weight": weight / scale} for name, weight in sorted(weights.items()) if weight]


def _number(text: str) -> float | None:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return max(value, 0.0) if math.isfinite(value) else None


def _from_json(content: str) -> str:
    """Tables and front matter may hold a list of names, of {topic, weight}, or a mapping."""
    try:
        return topics_as_tag(json.loads(content)) if content.startswith(("[", "{")) else content
    except (ValueError, RecursionError):
        return content


def topics_as_tag(topics: Any) -> str:
    """Topics that were given as data, in the tag's spelling."""
    if isinstance(topics, dict):
        pairs = [(topics["topic"], topics.get("weight", 1))] if "topic" in topics else topics.items()
        topics = [f"{name}: {weight}" for name, weight in pairs]
    return (
        "; ".join(map(topics_as_tag, topics)) if isinstance(topics, list) else joined_surrogates(str(topics))
    )


def joined_surrogates(text: str) -> str:
    """JSON and YAML escape an emoji as two halves, which are not text until they are joined."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
