"""JAX's persistent compilation cache."""

import jax
import platformdirs


def keep_compiled_programs() -> None:
    """Keep compiled programs in the user's cache folder, unless `JAX_COMPILATION_CACHE_DIR` names another."""
    if jax.config.jax_compilation_cache_dir is None:
        jax.config.update("jax_compilation_cache_dir", str(platformdirs.user_cache_path("ecpn-jax") / "xla"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
