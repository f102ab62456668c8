import os
import subprocess
import sys

SCRIPT = """
import os, pathlib, jax
from ecpn_jax.compilation import keep_compiled_programs

keep_compiled_programs()
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.jit(lambda x: x + 1)(1)
(entry,) = pathlib.Path(os.environ["JAX_COMPILATION_CACHE_DIR"]).glob("*-cache")
for size in (0, 50):
    os.truncate(entry, size)
    jax.clear_caches()
    print(jax.jit(lambda x: x + 1)(1), entry.stat().st_size > size)
"""


def test_a_truncated_compiled_program_is_written_anew_without_a_warning(tmp_path):
    env = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["2", "True"] * 2, done.stderr
    assert "compilation cache" not in done.stderr
