"""Training: one jitted step, and the loop, checkpoints and logs around it."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, submodules=["loop", "losses", "settings"])
