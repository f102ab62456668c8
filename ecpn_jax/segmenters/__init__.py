"""Three methods behind one signature: `Stack` in, `Segmentation` out.

Each method's module has a frozen `Settings` dataclass and `build(settings) -> Segmenter`.
"""

import importlib
from collections.abc import Mapping
from typing import Any

from ecpn_jax.config import require, updated
from ecpn_jax.stack import Segmenter

_MODULES = {"ecpn": "ecpn", "gl-slic": "gl_slic", "ncut": "ncut"}


def load_segmenter(method: str = "ecpn", options: Mapping[str, Any] | None = None) -> Segmenter:
    """The named method, with `options` overriding its settings. Every method takes `grain_size_px`."""
    require(method in _MODULES, f"unknown method '{method}'; choose {', '.join(_MODULES)}")
    from ecpn_jax.compilation import keep_compiled_programs

    keep_compiled_programs()
    module = importlib.import_module(f"{__name__}.{_MODULES[method]}")
    return module.build(updated(module.Settings(), options or {}))
