"""An encoder's many blocks, traced and compiled once for each kind.

`lax.scan` would do that too, but on CPU it copies what the backward pass needs, and compiles no quicker.
"""

import functools
from typing import Any

import flax.linen as nn
import jax


def run_block(parent: nn.Module, name: str, block: nn.Module, x: jax.Array) -> jax.Array:
    """Apply `block`, which has no parent yet, as the submodule `name` of `parent`."""
    if parent.is_initializing():
        y, changed = _initialised(block, parent.make_rng("params"), x)
    else:
        own = {kind: tree[name] for kind, tree in parent.variables.items() if name in tree}
        y, changed = _applied(block, own, x)
    for kind, tree in changed.items():
        if parent.is_mutable_collection(kind):
            parent.put_variable(kind, name, tree)
    return y


@functools.partial(jax.jit, static_argnums=0)
def _initialised(block: nn.Module, key: jax.Array, x: jax.Array) -> tuple[jax.Array, Any]:
    return block.init_with_output(key, x)


@functools.partial(jax.jit, static_argnums=0)
def _applied(block: nn.Module, variables: Any, x: jax.Array) -> tuple[jax.Array, Any]:
    # The barrier keeps a block's kernels from fusing with its neighbours', which would make each unique.
    return block.apply(variables, jax.lax.optimization_barrier(x), mutable="batch_stats")
