"""Training data. The host cuts windows from labelled fields; the device augments them and draws targets."""
