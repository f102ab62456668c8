"""From a label image to a table of grains, and from the table to a sample's statistics."""

import lazy_loader

# On first use, so that the command line reads `conventions` without NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
