"""How JAX is set up for this machine."""

import contextlib
import functools
import re
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp


def keep_compiled_programs() -> None:
    """Keep compiled programs in the user's cache folder, unless `JAX_COMPILATION_CACHE_DIR` names another."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        import platformdirs

        jax.config.update("jax_compilation_cache_dir", str(platformdirs.user_cache_path("ecpn-jax") / "xla"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    with contextlib.suppress(ImportError, AttributeError):  # a later JAX may keep its cache elsewhere
        _replace_damaged_programs()


@functools.cache
def _replace_damaged_programs() -> None:
    """JAX would warn of a damaged entry in every run, and never write it anew. It has no setting for that."""
    from jax._src import compilation_cache

    read = compilation_cache.get_executable_and_time

    def read_or_delete(key: str, *args: Any, **kwargs: Any) -> tuple:
        try:
            return read(key, *args, **kwargs)
        except Exception:
            Path(jax.config.values["jax_compilation_cache_dir"], f"{key}-cache").unlink()
            return None, None

    compilation_cache.get_executable_and_time = read_or_delete  # type: ignore[assignment]


@functools.cache
def activation_dtype(name: str = "auto") -> jnp.dtype:
    """The named dtype. "auto" is bfloat16 on accelerators and on CPUs that multiply it natively."""
    if name != "auto":
        return jnp.dtype(name)
    cpus = Path("/proc/cpuinfo")
    native = jax.default_backend() != "cpu" or (
        cpus.exists() and re.search("(avx512|amx)_bf16", cpus.read_text())
    )
    return jnp.dtype("bfloat16" if native else "float32")
