"""Training data. The host cuts windows from labelled fields; the device augments them and draws targets."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, submodules=["tfds"])
