"""GL-SLIC and automatic normalized cuts: arrays in and out, and nothing to train.

Dense stages are JAX. Given NumPy arrays they run in tiles of one shape, and given JAX arrays they work under
`jit` and `vmap`. Stages whose size depends on the image's content are NumPy and SciPy.
"""

from classical.affinities import pixel_affinities
from classical.glslic import GlSlic, gl_slic
from classical.ncut import NormalizedCut, normalized_cut
from classical.superpixels import slic, slic_clusters
from classical.texture import glbp

__all__ = [
    "GlSlic",
    "NormalizedCut",
    "gl_slic",
    "glbp",
    "normalized_cut",
    "pixel_affinities",
    "slic",
    "slic_clusters",
]
