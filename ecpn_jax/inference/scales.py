"""Provisional."""

from ecpn_jax.inference.tiling import predict_tiles


def predict_maps(network, weights, stack, grain_size_px=None):
    return predict_tiles(network, weights, stack)
