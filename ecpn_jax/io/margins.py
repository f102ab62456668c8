"""Whether an area of one value is a margin without data, or part of the picture, as grains and pores are.

A margin runs along the frame, so its edge within the picture is about as long as its stretch of the frame.
That of a grain cut by the frame is twice as long, and that of pores far longer.
"""

import numpy as np

_LONGEST_INNER_EDGE = 1.5  # over the stretch of the frame
_LONG_STRETCH = 1 / 8  # of the whole frame


def margins_in(region: np.ndarray) -> np.ndarray:
    """All of a region if it is a margin, and otherwise those of its patches that plainly are."""
    if is_margin(region):
        return region
    if not runs_along_the_frame(region):
        return np.zeros_like(region)
    from scipy import ndimage

    patches, count = ndimage.label(region)
    on_frame, inside = (np.bincount(edge, minlength=count + 1) for edge in _edges(patches))
    are_margins = (inside <= _LONGEST_INNER_EDGE * on_frame) & (on_frame >= _LONG_STRETCH * on_frame.sum())
    are_margins[0] = False
    margins = are_margins[patches]
    return margins if _leaves_one_picture(margins) else np.zeros_like(region)


def is_margin(region: np.ndarray) -> bool:
    on_frame, inside = map(np.count_nonzero, _edges(region))
    return bool(on_frame and inside <= _LONGEST_INNER_EDGE * on_frame and _leaves_one_picture(region))


def runs_along_the_frame(region: np.ndarray) -> bool:
    """For further than a grain would."""
    return bool(_frame(region).mean() >= _LONG_STRETCH)


def _frame(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _edges(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patch at each step along the frame, and at each step of the edges within it. 0 is no patch."""
    inside = []
    for one, other in (patches[:, 1:], patches[:, :-1]), (patches[1:], patches[:-1]):
        differs = one != other
        inside.append(np.maximum(one[differs], other[differs]))
    return _frame(patches), np.concatenate(inside)


def _leaves_one_picture(region: np.ndarray) -> bool:
    """Unlike the background round a few loose grains."""
    from scipy import ndimage

    areas = np.bincount(ndimage.label(~region)[0][~region], minlength=1)
    return bool(areas.max() >= areas.sum() / 2)
