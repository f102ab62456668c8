"""Frozen settings dataclasses from plain tables and `key=value` text, with every mistake named."""

import dataclasses
import difflib
import math
import tomllib
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from ecpn_jax.errors import EcpnError

Settings = TypeVar("Settings")


def updated(settings: Settings, table: Mapping[str, Any], prefix: str = "") -> Settings:
    """A copy of `settings` with the values of a nested table, checked against the fields' types."""
    hints = typing.get_type_hints(type(settings))
    changes = {}
    for key, value in table.items():
        if key not in hints:
            choices = difflib.get_close_matches(key.lower(), hints) or list(hints)
            raise EcpnError(f"unknown setting '{prefix}{key}'; try {', '.join(prefix + c for c in choices)}")
        if not dataclasses.is_dataclass(hints[key]):
            changes[key] = _checked(value, hints[key], prefix + key)
        elif isinstance(value, Mapping):
            changes[key] = updated(getattr(settings, key), value, f"{prefix}{key}.")
        else:
            raise EcpnError(f"'{prefix}{key}' is a group of settings; set {prefix}{key}.NAME")
    return dataclasses.replace(settings, **changes)  # type: ignore[type-var]


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """`["a.b=1", "c=text"]` as `{"a": {"b": 1}, "c": "text"}`. Values are TOML, or else bare text."""
    table: dict[str, Any] = {}
    for override in overrides:
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals:
            raise EcpnError(f"--set takes key=value, not '{override}'")
        try:
            value = tomllib.loads(f"value = {text.lower() if text.istitle() else text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        *groups, name = key.split(".")
        group = table
        for part in groups:
            group = group.setdefault(part, {})
        group[name] = value
    return table


def require(condition: bool, message: str) -> None:
    """Refuse a setting's value, from a dataclass's `__post_init__`."""
    if not condition:
        raise EcpnError(message)


def _checked(value: Any, kind: Any, name: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # only `X | None` occurs
        return None if value in (None, "none") else _checked(value, arguments[0], name)
    if origin is Literal:
        require(value in arguments, f"{name} must be one of {', '.join(map(str, arguments))}, not {value!r}")
        return value
    if origin is tuple:
        require(isinstance(value, list | tuple), f"{name} must be a list such as [1, 2], not {value!r}")
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        require(len(kinds) == len(value), f"{name} takes {len(kinds)} values, not {value!r}")
        return tuple(_checked(item, item_kind, name) for item, item_kind in zip(value, kinds, strict=True))
    if kind is float and type(value) in (int, float):
        require(math.isfinite(value), f"{name} must be finite, not {value!r}")
        return float(value)
    wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[kind]
    require(type(value) is kind, f"{name} must be {wanted}, not {value!r}")
    return value
