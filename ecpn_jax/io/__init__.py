"""One module for each file format, and the atomic write."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, submodules=["masks"])
