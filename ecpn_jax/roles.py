"""A frame's light and angle, and what a file, folder or channel name says of them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ecpn_jax.errors import EcpnError

Light = Literal["plane", "crossed"]
Angles = str | Sequence[float | str]
"""What a user says of each frame: "ppl,0,30,60" or `["ppl", 0, 30, 60]`."""

_GAP = r"[\s_-]?"
_POLARISED = rf"{_GAP}(?:pol[a-z]*|nicols?)(?:{_GAP}light)?|{_GAP}light"
_ENDS_PHRASE = rf"(?:{_POLARISED}|(?!{_GAP}[a-z]{{3}}))"  # unlike the "cross" of "cross shore"
_PLANE = (
    rf"(?<![a-z])(?:ppl|pp|ppol|lpna|(?:plane|plain|parallel){_ENDS_PHRASE})(?![a-z])"
    r"|单偏光?|單偏光?|オープン(?:ニコル)?|開放(?:ニコル)?|単ニコル|개방(?:니콜)?|параллельн[^\W\d_]*"
)
_CROSSED = (
    rf"(?<![a-z])(?:xpl|xp|xpol|xn|cpl|ppx|lpa|crossed(?:{_POLARISED})?|cross{_ENDS_PHRASE})(?![a-z])"
    r"|正交(?:偏光|光)?|クロス(?:ニコル)?|直交(?:ニコル)?|직교(?:니콜)?|скрещ[^\W\d_]*"
)
_LIGHT = re.compile(f"(?P<plane>{_PLANE})|{_CROSSED}", re.IGNORECASE)
_CUT = "\0"  # stands for a word that was taken out
_NUMBER = r"(?:(?<![^ _(])-)?\d+(?:[.,]\d{1,2}(?!\d))?"
_DEGREES = re.compile(
    rf"({_NUMBER}){_GAP}(?:°|度|도|град[а-я]*|deg(?:rees?|rés?)?(?![a-z]))"  # noqa: RUF001
    rf"|(?<![a-z])(?:angle|deg){_GAP}(0+|{_NUMBER}(?<=\d[05]))(?!\d)",
    re.IGNORECASE,
)
_TYPED_ANGLE = re.compile(
    r"((?:^-)?\d{1,4}(?:[.,]\d+)?(?:e[-+]?0?\d)?)\s*(?:deg(?:rees?)?|[°º˚])?", re.IGNORECASE
)
# A magnification such as 2.5x is a word, so that it is never taken for an angle.
_TOKEN = re.compile(rf"({_NUMBER}[x×](?![^\W\d_])|{_NUMBER}|[^\W\d_]+)", re.IGNORECASE)  # noqa: RUF001


class Role(NamedTuple):
    """How a frame was taken. An ordinary photo counts as plane light."""

    light: Light = "plane"
    angle_deg: float | None = None

    def __str__(self) -> str:
        if self.light == "plane":
            return "plane light"
        return "crossed" if self.angle_deg is None else f"crossed {self.angle_deg:g} deg"


@dataclass(frozen=True)
class Name:
    """A name taken apart.

    Attributes:
      light: None when the name does not say.
      angle_deg: an angle marked as one, as in `15deg`.
      words: the other words and numbers, as written.
      after_light: where in `words` the number right after the light is, as in `xpl-18_01`.
      joints: the punctuation before each word.
    """

    light: Light | None
    angle_deg: float | None
    words: tuple[str, ...]
    after_light: int | None
    joints: tuple[str, ...]

    @property
    def is_telling(self) -> bool:
        return self.light is not None or self.angle_deg is not None

    @property
    def last_number(self) -> int | None:
        """Where in `words` the last number is."""
        return max((i for i, word in enumerate(self.words) if as_number(word) is not None), default=None)

    def key(self, without: int | None = None) -> tuple[str | float, ...]:
        """The words as people compare them, whatever their case and leading zeros."""
        kept = (word for position, word in enumerate(self.words) if position != without)
        return tuple(word.casefold() if (number := as_number(word)) is None else number for word in kept)

    def number_at(self, position: int | None) -> float | None:
        return None if position is None else as_number(self.words[position])

    def bare_angle_at(self, position: int | None) -> float | None:
        """The number there, unless it is padded like a counter or has a unit, as `0005` and `50ms` do."""
        if position is None:
            return None
        has_unit = self.joints[position + 1 : position + 2] == ("",)
        return None if has_unit or re.fullmatch(r"\d{4,}", self.words[position]) else self.number_at(position)

    def spelled(self, positions: Iterable[int]) -> str:
        """Some of the words, joined as they were."""
        return "".join(self.joints[at] * bool(index) + self.words[at] for index, at in enumerate(positions))


def as_number(word: str) -> float | None:
    return float(word.replace(",", ".")) if re.fullmatch(_NUMBER, word) else None


def parse_name(text: str) -> Name:
    text = unicodedata.normalize("NFKC", re.sub("[º˚]", "°", text))
    text = re.sub(r"(?<=[a-z])(?=[XPC]PL)", " ", text)
    angle_deg = None
    if degrees := _DEGREES.search(text):
        angle_deg = as_number(degrees[1] or degrees[2])
        text = text[: degrees.start()] + _CUT + text[degrees.end() :]
    # The last, but `PP3` or `XN12` is a sample's number if the name has a plainer word.
    light = max([*_LIGHT.finditer(text)][::-1], key=lambda word: len(word[0]) > 2, default=None)
    before, after = (text[: light.start()], text[light.end() :]) if light else (text, "")
    pieces = _TOKEN.split(before + _CUT + after)
    words, joints = pieces[1::2], [gap[:1].replace(_CUT, "_") for gap in pieces[:-1:2]]
    following = len(_TOKEN.findall(before))
    numbered = angle_deg is None and following < len(words) and as_number(words[following]) is not None
    return Name(
        light and ("plane" if light["plane"] else "crossed"),
        angle_deg,
        tuple(words),
        following if numbered else None,
        tuple(joints),
    )


def look_like_angles(numbers: Iterable[float]) -> bool:
    """True of 0/40/50/90 and 15/30/45; false of counters such as 1/2/3 or 5208/5215."""
    ordered = sorted(set(numbers))
    spread = len(ordered) > 1 and ordered[-1] <= 360 and all(b - a >= 5 for a, b in pairwise(ordered))
    return spread and (0 in ordered or any(all(n % step == 0 for n in ordered) for step in (5, 7.5, 18)))


def angles_in_names(names: Sequence[Name]) -> list[float | None]:
    """Of frames in one light: those marked as degrees, or else bare numbers that step like angles.

    Such a number follows the light. At the end of a name it counts only in a series that has a 0.
    """
    if all(name.angle_deg is None for name in names):
        following = [
            0.0 if n.light and n.after_light is None else n.bare_angle_at(n.after_light) for n in names
        ]
        last = [name.bare_angle_at(name.last_number) for name in names]
        for numbers in (following, last) if 0 in last else (following,):
            known = [number for number in numbers if number is not None]
            if len(set(known)) == len(names) and look_like_angles(known):
                return numbers
    return [name.angle_deg for name in names]


def roles_in_names(names: Sequence[Name], lights: Sequence[Light]) -> list[Role]:
    angles = {
        light: iter(angles_in_names([name for name, own in zip(names, lights, strict=True) if own == light]))
        for light in set(lights)
    }
    return [Role(light, next(angles[light])) for light in lights]


def roles_in_labels(labels: Sequence[str]) -> list[Role] | None:
    """The roles of one file's pages or channels, if every label states one."""
    names = {label: parse_name(label) for label in labels}
    if not all(name.is_telling for name in names.values()):
        return None
    roles = roles_in_names(list(names.values()), [name.light or "crossed" for name in names.values()])
    return list(map(dict(zip(names, roles, strict=True)).__getitem__, labels))


def reading_order(roles: Sequence[Role]) -> list[int]:
    """Which frames to use, in order: the first plane-light one, then the crossed ones by angle."""
    by_angle = sorted(range(len(roles)), key=lambda index: roles[index].angle_deg or 0)
    planes = [index for index in by_angle if roles[index].light == "plane"]
    return planes[:1] + [index for index in by_angle if roles[index].light == "crossed"]


def parse_role(text: str) -> Role:
    """`ppl`, `xpl`, `15`, `15deg` or `xpl 15` as a role."""
    angle = _TYPED_ANGLE.search(text)
    rest = parse_name(_TYPED_ANGLE.sub(" ", text, count=1))
    if rest.words or not (rest.light or angle):
        raise EcpnError(f"'{text}' is neither an angle in degrees nor ppl or xpl")
    return Role(rest.light or "crossed", float(angle[1].replace(",", ".")) if angle else None)


def parse_roles(angles: Angles) -> list[Role]:
    """What `--angles` says of each frame, as in `ppl,0,30,60`."""
    if isinstance(angles, str):
        angles = re.split(r"[\s,;/]+", angles.strip(" ,;[]()"))
    try:
        return [parse_role(str(item)) for item in angles]
    except EcpnError as error:
        raise EcpnError(f"--angles: {error}; write for example --angles ppl,0,30,60") from None
