"""Looks into parsed JSON or TOML of which nothing can be assumed."""

from typing import Any

Json = dict[str, Any]


def obj(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def dig(value: Any, *keys: str) -> Any:
    """What `keys` lead to in nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
