import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from ecpn_jax.grains import analyse
from ecpn_jax.report import pools
from ecpn_jax.results import analysing, measured_grains
from ecpn_jax.results.classification import Classification, read_classification, write_classification
from scripts.driving import CHROMIUM, chromium

Y, X = np.indices((120, 200))
LABELS = ((Y // 20 * 10 + X // 20 + 1) * (X % 20 < 15)).astype(np.int32)
"""Sixty grains, which cover three quarters of the area."""
DYE = (LABELS == 0) & (Y < 48)
MARKUP = '=<img src=x onerror="f()">`${x}`: é,,'


@pytest.fixture
def sample(store, monkeypatch):
    """Stores a sample whose grains have these classes in turn."""

    def sample(name, names=(), *, labels=LABELS, pores=None, probabilities=None, **origin):
        given = {"classes": dict(enumerate(names, start=1)), "pores": pores, "probabilities": probabilities}
        monkeypatch.setattr(analysing, "analyse", lambda *args, **options: analyse(*args, **options | given))
        return store(name, labels, **origin)

    return sample


@pytest.fixture
def rows(tmp_path):
    def rows(table, **wanted):
        with (tmp_path / "out" / table).open(encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]

    return rows


def areas(rows):
    return {(row["part"], row["class"]): float(row["area_percent"]) for row in rows}


def test_the_files_come_and_go_with_the_classes(sample, report, rows, tmp_path):
    sample("a", ["Qm"] * 48 + ["plagioclase"] * 12, group="rock")
    sample("b", ["qm"] * 24 + ["chert"] * 36, labels=LABELS[::-1], group="rock")
    page = report()
    assert areas(rows("composition.csv", level="group")) == {
        ("class", "Qm"): 45,
        ("class", "chert"): 22.5,
        ("class", "plagioclase"): 7.5,
        ("non-grain area", ""): 25,
    }
    assert [
        (row["name"], row["q_percent"], row["l_percent"], row["rock_name"]) for row in rows("qfl.csv")
    ] == [
        ("rock", "60", "30", "litharenite"),
        ("a", "80", "0", "subarkose"),
        ("b", "40", "60", "litharenite"),
    ]
    assert "<dt>L</dt><dd>chert</dd>" in page and "named after Folk" in page
    titles = ElementTree.parse(tmp_path / "out/qfl.svg").findall(".//{*}title")
    assert [title.text for title in titles] == ["a: Q80 F20 L0", "b: Q40 F0 L60", "rock: Q60 F10 L30"]
    sample("b", labels=LABELS[::-1], group="rock")
    assert "the 1 of its 2 samples with classes" in report() and not list(tmp_path.glob("out/qfl.*"))
    sample("a", group="rock")
    assert "Composition" not in report() and not list(tmp_path.glob("out/**/composition*"))


def test_a_group_follows_a_change_of_class_and_is_not_pooled_twice(sample, report, rows, monkeypatch):
    sample("a", ["mica"] * 60, group="rock")
    for name in ("mica", "chert"):
        sample("b", [name] * 60, labels=LABELS[::-1], group="rock")
        report()
    monkeypatch.delattr(pools, "field_of")
    report()
    assert areas(rows("composition.csv", level="group"))["class", "chert"] == 37.5


def test_a_users_class_is_never_one_of_our_parts(sample, report, rows):
    sample("a", ["matrix and cement"] * 20, pores=DYE)
    assert "count as grains" in report()
    assert areas(rows("composition.csv")) == {
        ("class", "matrix and cement"): 25,
        ("grains without a class", ""): 50,
        ("pores between grains", ""): 10,
        ("pores within grains", ""): 0,
        ("matrix and cement", ""): 15,
    }


def test_a_group_says_how_many_samples_its_porosity_is_of(sample, report, rows):
    sample("a", pores=DYE, group="rock")
    sample("b", group="rock")
    assert "10.0 (1 of 2)" in report()
    assert [row["porosity_percent"] for row in rows("summary.csv")] == ["10", ""]
    assert rows("groups.csv", porosity_percent="10", samples_with_porosity="1")


@pytest.mark.parametrize("deleted", [None, "grains.csv", "composition.json"])
def test_what_is_not_a_grain_is_not_pooled(deleted, sample, report, rows, tmp_path, monkeypatch):
    ragged = LABELS * (Y % 20 < 12 + LABELS % 7)
    for group in ("erased", "named"):
        sample(f"{group}_a", labels=ragged, group=group)
        labels = ragged * (ragged > 25) if group == "erased" else ragged
        sample(f"{group}_b", ["not a grain"] * 25, labels=labels, group=group)
    if deleted:
        for path in list(tmp_path.glob(f"out/*_b/{deleted}")):
            path.unlink()
    else:
        monkeypatch.delattr(measured_grains, "analysed_again")
    report()
    erased, named = rows("groups.csv")
    assert named == erased | {"group": "named"} and named["grains"] == "95"


def test_the_classifiers_accuracy_is_shown(sample, report, tmp_path, caplog):
    sample("a", ["quartz", "mica"], probabilities={2: 0.7})
    found = Classification(["quartz", "<b>mica"], [[17, 1], [3, 9]], 86.7, 91.2, "samples", 30, 4)
    write_classification(tmp_path / "out", found)
    page = report()
    assert read_classification(tmp_path / "out") == found
    assert "87% of them rightly by number and 91% by area" in page and '"right">17<' in page
    assert "<b>mica" not in page
    write_classification(tmp_path / "out", Classification([], [], None, None, "grains", 2, 1, "mine"))
    assert "accuracy is not known" in report()
    write_classification(tmp_path / "out", found._replace(confusion=[[1]]))
    assert "How well" not in report() and "is damaged" in caplog.text


def test_every_column_is_documented(sample, report, rows, pytestconfig):
    sample("a", ["quartz", "feldspar", "lithic"], pores=DYE, pixel_size_mm=1.0)
    report()
    manual = (pytestconfig.rootpath / "docs/outputs.md").read_text("utf-8")
    columns = {name for table in ("composition.csv", "qfl.csv", "a/grains.csv") for name in rows(table)[0]}
    plainest = (re.sub(r"^d\d+", "dP", re.sub("_low|_high", "", name)) for name in columns)
    assert [name for name in plainest if f"`{name}`" not in manual] == []


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_pointing_tells_the_class_and_the_page_fits_a_phone(sample, report, rows, tmp_path):
    sample("a", [MARKUP, "quartz", "not a grain", "feldspar", "lithic"], probabilities={2: 0.83}, pores=DYE)
    report()
    assert rows("composition.csv", **{"class": f"'{MARKUP}"})
    with chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "out/report.html").as_uri())
        window = page.locator(".window")
        zoom = window.bounding_box()["width"] / 200
        for index, words in enumerate([f"{MARKUP} (named by you)", "quartz (predicted, 83%)", "not a grain"]):
            window.hover(position={"x": (20 * index + 7) * zoom, "y": 10 * zoom})
            expect(page.locator(".readout")).to_contain_text(words, timeout=30_000)
        assert page.evaluate("document.documentElement.scrollWidth") == 390 and not errors


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_porosity_does_not_push_the_flags_off_a_laptop_screen(sample, report, tmp_path):
    for name, labels in {"a": LABELS, "b": LABELS[::-1]}.items():
        sample(name, labels=labels, pores=DYE, pixel_size_mm=0.02, group="rock")
    report()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.goto((tmp_path / "out/report.html").as_uri())
        hidden = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
        assert page.locator(".overview .scroller").evaluate_all(hidden) == [0, 0]
