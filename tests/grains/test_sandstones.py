import pytest

from ecpn_jax.grains.poles import FILLING, OTHER_GRAINS, UNKNOWN, pole_of
from ecpn_jax.grains.sandstones import folk_name, name_sandstone

WORDS = {
    "Q": "Q, Qm, Qp, qtz, Quartz, monocrystalline quartz, poly_quartz, volcanic quartz, metaquartzite, "
    "Quarz, Qm+Qp, quartz 2",
    "F": "F, K, K-feldspar, Kspar, Kfs, alkali feldspars, plagioclase, plag, microcline, altered feldspar, "
    "granite fragment, gneiss, plutonic rock fragment, lithic (plutonic)",
    "L": "L, Lv, Lm, VRF, SRFs, lithics, rock fragment, RockFragments, volcanic lithic, volcanic, chert, "
    "quartz-mica schist, quartzose lithic, microcrystalline quartz, carbonate rock fragment, "
    "cemented siltstone",
    FILLING: "quartz cement, quartz overgrowths, Qtz_OG, authigenic feldspar, matrix and cement, pore, clay",
    OTHER_GRAINS: "mica, biotite, opaque, heavy minerals, carbonate grain, oolith, glauconite",
    UNKNOWN: "quartz or feldspar, quartz/lithic, not quartz, non-quartz, feldspathoid, class 1, other, 石英",
}


@pytest.mark.parametrize(
    ("pole", "names"),
    [
        ("Q", "quartz with overgrowth, quartz (w/ overgrowths), non-undulose quartz, clay-coated quartz"),
        ("F", "feldspar with pores, other feldspar, feldspar (replacement), albitised plagioclase"),
        (
            "L",
            "matrix-rich lithic, clay clast, quartz arenite fragment, other lithics, Lvf, CRF, gabbro",
        ),
        (UNKNOWN, "spore, quartz-feldspar, not quartz, other"),
    ],
)
def test_what_qualifies_a_word_does_not_move_it(pole, names):
    assert {name: pole_of(name) for name in names.split(", ") if pole_of(name) != pole} == {}


@pytest.mark.parametrize("pole", WORDS)
def test_words_go_to_their_pole(pole):
    assert {word: pole_of(word) for word in WORDS[pole].split(", ") if pole_of(word) != pole} == {}


@pytest.mark.parametrize(
    ("percents", "name"),
    [
        ((100, 0, 0), "quartzarenite"),
        ((95.1, 0, 4.9), "quartzarenite"),
        ((94.9, 2.6, 2.5), "subarkose"),
        ((94.9, 2.5, 2.6), "sublitharenite"),
        ((75.1, 24.9, 0), "subarkose"),
        ((75.1, 0, 24.9), "sublitharenite"),
        ((74.9, 25.1, 0), "arkose"),
        ((74.9, 0, 25.1), "litharenite"),
        ((60, 30.1, 9.9), "arkose"),
        ((60, 29.9, 10.1), "lithic arkose"),
        ((0, 50.1, 49.9), "lithic arkose"),
        ((0, 49.9, 50.1), "feldspathic litharenite"),
        ((20, 20.1, 59.9), "feldspathic litharenite"),
        ((20, 19.9, 60.1), "litharenite"),
    ],
)
def test_names_change_at_folks_limits(percents, name):
    assert folk_name(*percents) == name


def rock(grains=40, **areas):
    return name_sandstone(
        [
            {"part": "class", "class": name, "area_percent": area, "grains": grains}
            | ({"part": "grains without a class", "class": None} if name == "unnamed" else {})
            for name, area in areas.items()
        ]
    )


def test_cement_and_accessories_are_left_out():
    found = rock(quartz=32, plagioclase=8, mica=5, cement=15)
    assert (found.percents, found.grains, found.name) == ((80, 20, 0), 80, "subarkose")


@pytest.mark.parametrize(
    ("found", "why"),
    [
        (rock(quartz=60, unnamed=20), "25% of the grain area has no class"),
        (rock(feldspar=30, kwarts=50), "at no pole"),
        (rock(quartz=10, ooids=70), "88% of the grain area is not"),
        (rock(grains=12, quartz=80), "has 12"),
        (rock(quartz=20, cement=60), "75% of the grain area is not"),
    ],
)
def test_an_unfounded_name_is_withheld(found, why):
    assert not found.name and why in found.why_unnamed
