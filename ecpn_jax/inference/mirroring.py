"""What the model is shown in place of what a mask leaves out.

Any flat fill makes the sample's rim an outline. A mirror image does not, and needs no hidden pixel.
"""

import numpy as np
from scipy import ndimage

from ecpn_jax.stack import Stack

_REFLECTIONS = 4


def mirrored(stack: Stack) -> Stack:
    """The stack with its picture reflected across the mask's border, and across that of the reflection."""
    if stack.mask is None or stack.mask.all():
        return stack
    places = np.indices(stack.shape)
    source, filled = np.arange(stack.mask.size).reshape(stack.shape), stack.mask.copy()
    for rounds_left in reversed(range(_REFLECTIONS)):
        if filled.all():
            break
        nearest = ndimage.distance_transform_edt(~filled, return_distances=False, return_indices=True)
        beyond = 2 * nearest - places + np.sign(places - nearest)
        opposite = np.ravel_multi_index(tuple(beyond), stack.shape, mode="clip")
        if not rounds_left:  # far from the sample, anything of it will do
            opposite = np.ravel_multi_index(tuple(nearest), stack.shape)
        found = filled.take(opposite) > filled
        source[found] = source.take(opposite[found])
        filled |= found
    return stack.map(
        lambda image: image.reshape(source.size, -1).take(source.ravel(), axis=0).reshape(image.shape)
    )
