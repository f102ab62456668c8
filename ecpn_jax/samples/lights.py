"""The light of each shot of one field: from its name, or else from the picture."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ecpn_jax.roles import Light
from ecpn_jax.samples.looks import clearness, compare
from ecpn_jax.samples.shots import Shot

# In `clearness`. Crossed frames of few grains differ by chance, though seldom by this much.
_GAP, _WIDE_GAP = 0.5, 0.7


def lights_of(shots: Sequence[Shot]) -> list[Light]:
    """Of several shots of one field."""
    stated = Counter(shot.name.angle_deg for shot in shots)
    # An angle alone implies crossed polars, unless another shot has the same.
    silent = [
        s for s in shots if not s.name.light and (s.name.angle_deg is None or stated[s.name.angle_deg] > 1)
    ]
    planes = [shot for shot in shots if shot.name.light == "plane"]
    if len(planes) == len(shots):  # such a word may be part of the sample's name
        gap, clear = _widest_gap(shots)
        planes = clear if gap > _WIDE_GAP else planes
    elif planes:
        planes += [shot for shot in silent if (found := compare(planes[0], shot)) and found.is_same_light]
    elif len(silent) == 1:  # `s1` beside `s1_xpl`, unless it is the darker
        planes = silent if clearness(silent[0]) >= max(map(clearness, shots)) else []
    elif silent:
        gap, clear = _widest_gap(shots)
        planes = [shot for shot in clear if shot in silent and gap > (_WIDE_GAP if len(clear) > 1 else _GAP)]
    return ["plane" if shot in planes else "crossed" for shot in shots]


def clearly_has_both(shots: Sequence[Shot]) -> bool:
    return {"plane", "crossed"} <= {shot.name.light for shot in shots} or _widest_gap(shots)[0] > _WIDE_GAP


def _widest_gap(shots: Sequence[Shot]) -> tuple[float, list[Shot]]:
    """In how clear the shots are; and those above it."""
    levels = {shot: clearness(shot) for shot in shots}
    ordered = sorted(shots, key=levels.__getitem__)
    gaps = np.diff([levels[shot] for shot in ordered])
    return float(gaps.max()), ordered[gaps.argmax() + 1 :]
