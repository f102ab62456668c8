"""The light and angle of each shot of one field: from its name, or else from the picture."""

from collections.abc import Sequence

import numpy as np

from ecpn_jax.roles import Light, Name, Role, look_like_angles
from ecpn_jax.samples.looks import clearness
from ecpn_jax.samples.shots import Shot

# Gaps in `clearness`. Most pairs are one of each light, while crossed frames of few grains differ by chance.
_GAP_IN_A_PAIR, _GAP_IN_A_SERIES, WIDE_GAP = 0.25, 0.4, 0.7


def roles_of(shots: Sequence[Shot]) -> list[Role]:
    """Of several shots of one field in changing light."""
    lights = _lights(shots)
    angles: dict[Shot, float | None] = {}
    for light in set(lights):
        alike = [shot for shot, own in zip(shots, lights, strict=True) if own == light]
        angles |= zip(alike, angles_in_names([shot.name for shot in alike]), strict=True)
    return [Role(light, angles[shot]) for shot, light in zip(shots, lights, strict=True)]


def angles_in_names(names: Sequence[Name]) -> list[float | None]:
    """Those marked as degrees; or else bare numbers that step like angles, after the light or at the end."""
    if all(name.angle_deg is None for name in names):
        for positions in ([name.after_light for name in names], [name.last_number for name in names]):
            numbers = [name.number_at(position) for name, position in zip(names, positions, strict=True)]
            if numbers.count(None) <= 1 and look_like_angles(number or 0 for number in numbers):
                return [number or 0.0 for number in numbers]  # as of `xpl` beside `xpl_45`
    return [name.angle_deg for name in names]


def clearness_gap(shots: Sequence[Shot]) -> tuple[float, list[Shot]]:
    """The widest gap in how clear the shots are, and those above it."""
    levels = {shot: clearness(shot) for shot in shots}
    ordered = sorted(shots, key=levels.__getitem__)
    gaps = np.diff([levels[shot] for shot in ordered])
    return float(gaps.max()), ordered[gaps.argmax() + 1 :]


def _lights(shots: Sequence[Shot]) -> list[Light]:
    silent = [shot for shot in shots if not shot.name.is_telling]
    planes = [shot for shot in shots if shot.name.light == "plane"]
    if len(silent) == 1 and not planes:  # `s1` beside `s1_xpl`, unless it is the darker
        planes = silent if clearness(silent[0]) >= max(map(clearness, shots)) else []
    elif silent:
        gap, clear = clearness_gap(shots)
        least = WIDE_GAP if len(clear) > 1 else _GAP_IN_A_PAIR if len(shots) == 2 else _GAP_IN_A_SERIES
        planes += [shot for shot in clear if shot in silent and gap > least]
    return ["plane" if shot in planes else "crossed" for shot in shots]
