"""JSON has no infinity and no NaN, so such a number must be written some other way."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any


def finite(value: Any, tag: str | None = None) -> Any:
    """The value with each such number as null, or with a `tag` as in `{tag: "inf"}`."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: finite(item, tag) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item, tag) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return tag and {tag: str(value)}
    return value
