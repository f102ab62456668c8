"""Grain outlines and size statistics from thin sections and gravel photos."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `ecpn --help` imports neither NumPy nor JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
