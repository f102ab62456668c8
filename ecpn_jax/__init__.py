"""Grain outlines and size statistics from thin sections and gravel photos."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ecpn_jax.errors import EcpnError
    from ecpn_jax.pipeline import segment
    from ecpn_jax.stack import Stack

__version__ = "0.2.0"
__all__ = ["EcpnError", "Stack", "segment"]

_HOMES = {"EcpnError": "errors", "Stack": "stack", "segment": "pipeline"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `ecpn --help` loads neither NumPy nor JAX."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
