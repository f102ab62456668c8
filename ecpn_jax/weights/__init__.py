"""Trained models on disk, and pretrained encoders to start from."""

import lazy_loader

# On first use, so that planning a batch reads `paths` without JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
