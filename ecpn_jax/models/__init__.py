"""ECPN as pure Flax Linen modules. Feature maps are (B, H, W, C) unless a docstring says otherwise."""

from ecpn_jax.models.decoder import BiDecoder
from ecpn_jax.models.ecpn import ECPN, PRESETS, ModelConfig
from ecpn_jax.models.efficientnet import EfficientNetV2
from ecpn_jax.models.maec import MAEC, extinction_consistency

__all__ = ["ECPN", "MAEC", "PRESETS", "BiDecoder", "EfficientNetV2", "ModelConfig", "extinction_consistency"]
