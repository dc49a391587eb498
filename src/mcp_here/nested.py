"""Looks into parsed JSON or TOML of which nothing can be assumed."""

from typing import Any


def dig(value: Any, *keys: str) -> Any:
    """What `keys` lead to in nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
