"""Trained models on disk, and pretrained encoders to start from."""

from ecpn_jax.weights.files import Weights, load_weights, save_weights

__all__ = ["Weights", "load_weights", "save_weights"]
