"""Tables as people keep them. Each says the same as others of its kind, or is refused."""

import datetime
import json
from math import log2

import openpyxl
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.comparing.reading import read_references
from ecpn_jax.comparing.references import Reference


@pytest.fixture
def read(tmp_path):
    def from_lines(text):
        (tmp_path / "a.csv").write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        references = read_references(tmp_path / "a.csv")
        assert [Reference.from_json(json.loads(json.dumps(r.as_json()))) for r in references] == references
        return references

    return from_lines


@pytest.mark.parametrize(
    "text",
    [
        "b_axis_mm / 12 / 45.5 / 30 / 80 / 51",
        "Wolman count, 3 May /  / B (CM) / 1,2 / 4,55 /  / 3 / 8 / 5,1",
        "Pebble count, b-axis in mm / diameter / 12 / 45,5 / 30 / 80 / 51",
        "Pebble count, b-axis in mm / nr;b;unit / 1;12;mm / 2;45,5;mm / 3;3;cm / 4;80;mm / 5;51;mm",
        "diameter / 12 mm / 4.55 cm / 30mm / 80 mm / 51 mm",
        "No,size_mm / 1,<2 / 2,45.5 / 3,30 / 4,80 / 5,51 / mean,51.6 / D50,45.5",
        "n,size_mm,notes / 1,sand, / 2,45.5,max / 3,30,b / 4,80, / 5,51, / 6,NA,lost",
        "stone,a (mm),b (mm),c (mm),mass (g) / 1,20,12,5,3 / 2,60,45.5,9,70 / "
        "3,33,30,8,20 / 4,99,80,7,90 / 5,70,51,9,80",
        "length_mm,width_mm,depth (m) / 20,12,1 / 60,45.5,1 / 33,30,2 / 99,80,1 / 70,51,1",
        "sample,bAxisMm,roundness / 1,12,3 / 2,45.5,2 / 3,30,3 / 4,80,1 / 5,51,2",
        "id,b-axis / ,(mm) / 1,12 / 2,45.5 / 3,30 / 4,80 / 5,51 / Measured by JS",
    ],
)
def test_single_stones(read, text):
    (found,) = read(text)
    assert (found.name, found.kind, found.stones) == (None, "count", 5)
    assert [found.size_at(50), found.size_at(80)] == pytest.approx([45.5, 65.5])


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("count", "size_mm,count / 8,10 / 16,20 / 32,40 / 64,30"),
        ("count", "size_mm,count / <8,10 / 8,20 / 16,40 / 32,30"),
        ("count", "size_mm,count / 8,10 / 16,20 / 32,40 / 64,30 / >64,0"),
        ("count", "size_mm,count / <8,10 / <16,20 / <32,40 / <64,30"),
        ("count", "retained on (mm),n / 0,10 / 8,20 / 16,40 / 32,30 / 64,0"),
        (
            "count",
            "class,size (mm),Count,%,cum % / fine,<8,10,10,10 / a,8-16,20,20,30 / "
            "b,16 \u2013 32,40,40,70 / c,32 to 64,30,30,100 / Total,,100,,",
        ),
        ("count", "lower_mm,upper_mm,count / ,8,10 / 8,16,20 / 16,32,40 / 32,64,30 / 64,,0"),
        ("count", "min (cm);max (cm);tally / 0;0,8;10 / 0,8;1,6;20 / 1,6;3,2;40 / 3,2;6,4;30"),
        ("count", "size_mm,tally,count / 8,x,10 / 16,xx,20 / 32,xxxx,40 / 64,xxx,30"),
        ("count", "phi,count / -3,10 / -4,20 / -5,40 / -6,30"),
        ("count", "size (φ),count / >-3,10 / -3 to -4,20 / -4--5,40 / -5 - -6,30"),
        ("count", "lower phi,upper phi,count / -3,,10 / -4,-3,20 / -5,-4,40 / -6,-5,30"),
        ("count", "midpoint_mm,count / 5.6569,10 / 11.3137,20 / 22.6274,40 / 45.2548,30"),
        ("count", "size_mm,count,% finer / 8,20,10 / 16,40,30 / 32,30,70 / 64,0,100 / <8,10,"),
        ("sieve", "sieve_mm,mass_g / 64,0 / 32,300 / 16,400 / 8,200 / pan,100 / total,1000"),
        ("sieve", "Sieve (mm);Weight retained (kg) / Pan;0,1 / 8;0,2 / 16;0,4 / 32;0,3 / ;1"),
        ("sieve", "size_mm,mass_g / 32,300 / 16,400 / 8,200 / Total,1000"),
        (
            "sieve",
            "Sieve No.,Opening (mm),Sieve mass (g),Sieve + soil (g),Mass retained (g) / "
            "a,32,5,35,30 / b,16,5,45,40 / c,8,5,25,20 / Pan,-,5,15,10",
        ),
        ("sieve", "size (µm),% retained / 32000,30% / 16000,40% / 8000,20% / pan,10%"),
        ("sieve", "Sieve,Passing / (mm),(%) / 64,100 / 32,70 / 16,30 / 8,10 / pan,0"),
        ("sieve", "mm,percent_finer / 8,0.1 / 16,0.3 / 32,0.7 / 64,1"),
        ("sieve", "size_mm,cumulative % retained / 64,0 / 32,30 / 16,70 / 8,90 / pan,100"),
        ("sieve", "phi,cumulative % / -6,0 / -5,30 / -4,70 / -3,90"),
        ("sieve", "size_mm,percent / 8,10 / 16,30 / 32,70 / 64,100"),
        ("sieve", "size_mm,% finer / 0-8,10 / 8-16,30 / 16-32,70 / 32-64,100"),
    ],
)
def test_classes(read, kind, text):
    (found,) = read(text)
    assert (found.name, found.kind, found.stones) == (None, kind, 100 if kind == "count" else None)
    assert [found.size_at(20), found.size_at(50)] == pytest.approx([2**3.5, 2**4.5], rel=1e-4)
    assert found.size_at(5) is None or "midpoint" in text


def test_stones_noted_by_a_gravelometers_holes_are_classes(read):
    (found,) = read(" / ".join(["size_mm", *["11", "16", "45", "45", "45", "64"] * 5]))
    assert found.size_at(50) == pytest.approx(32 * (45 / 32) ** (1 / 3)) and "passing" in found.read_as


@pytest.mark.parametrize(
    ("text", "names", "medians"),
    [
        ("site,b_mm / A,10 / B,50 / a,30 / B,70", "A B", [20, 60]),
        ("Group,no,b (mm) / A,1,10 / ,2,30 / B,1,50 / ,2,70", "A B", [20, 60]),
        ("site,sample,b_mm / A,A1,10 / A,A1,30 / A,A2,50 / A,A2,70", "A1 A2", [20, 60]),
        ("no,bar_1 (mm),upper_bar (cm) / 1,10,5 / 2,30,6 / 3,,7", "bar_1 upper_bar", [20, 60]),
        ("site_A_mm,site_B_mm / 10,50 / 30,70", "site_A site_B", [20, 60]),
        ("b-axis (mm) / riffle,pool / 10,50 / 30,70", "riffle pool", [20, 60]),
        ("Up / b_mm / 10 /  / 30 /  / Down / b_mm / 50 / 70", "Up Down", [20, 60]),
        ("size_mm,G,N,total / 8,1,0,1 / 16,4,2,6 / 32,5,3,8 / 64,0,1,1", "G N", [16, 16 * 2 ** (1 / 3)]),
        ("size_mm,1,2 / 8-16,5,2 / 16-32,1,0 / 32-64,4,2", "1 2", [16, 16]),
        ("sieve_mm,up_g,down_g / 32,1,5 / 16,4,3 / pan,5,2", "up down", [16, 32]),
        ("size_mm,up,down / 8,10,0 / 16,50,20 / 32,90,50 / 64,100,100", "up down", [16, 32]),
        (
            "site,sieve_mm,g / A,32,1 / A,16,4 / A,pan,5 / Total,,10 / B,32,5 / B,16,3 / B,pan,2",
            "A B",
            [16, 32],
        ),
    ],
)
def test_sites(read, text, names, medians):
    found = read(text)
    assert [each.name for each in found] == names.split()
    assert [each.size_at(50) for each in found] == pytest.approx(medians)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("12 / 45 / 30", "needs a row of headings"),
        ("a_axis_mm / 12 / 45", "head the b-axis"),
        ("diameter / 12 / 45", "line 2: .* has no unit"),
        ("b_mm / 12 / 4o / 30", "line 3: '4o' is not a size"),
        ("b_mm / 12 / -999 / 30", "line 3: .* cannot be a size"),
        ("b_mm / 12 / 0 / 30", "line 3: .* size 0"),
        ("no,b_mm / 1,12 / 2,45,5", "line 3: more cells"),
        ("A (mm),B (mm),C (mm) / 10,50,20 / 30,70,90", "sites and not axes"),
        ("size_mm,count / <2,5 / 2,3 / 4,9 / 8,2 / >8,1", "line 6: .* lower or upper limit"),
        ("size_mm,count / 8,5 / 16,3 / 8,9", "line 4: .* overlaps"),
        ("size_mm / <2 / 2-4 / 4-8", "need a column headed count"),
        ("size_mm,count / 8, / 16, / 32,", "need a column headed count"),
        ("size_mm,count / 8,NA / 16,4 / 32,2", "line 2: 'NA' must be a number"),
        ("size_mm,count / 8,0 / 16,0", "zero"),
        ("size_mm,count / 8,5 / ,3 / 16,9", "line 3: 'size_mm' is empty"),
        ("size_mm,count / 8,5 / 16,9 / total,100", "line 4: .* add up to 14"),
        ("size_mm,count,mass_g / 8,5,9 / 16,9,90", "both 'count' and 'mass_g'"),
        ("size_mm,% finer / 8,90 / 16,50 / 32,10", "line 3: .* must rise"),
        ("size_mm,cumulative % / pan,10 / 8,30 / 16,70 / 32,100", "running sum"),
        ("size_mm,cumulative mass / 32,10 / 16,30 / 8,70", "cannot be used"),
        ("sieve_mm;mass_g / 32;1.250 / 16;830 / pan;90", "line 2: .* thousands"),
    ],
)
def test_what_is_unclear_is_refused(read, text, cause):
    with pytest.raises(EcpnError, match=rf"a\.csv: .*{cause}"):
        read(text)


def test_a_workbook_has_a_site_on_each_tab(tmp_path):
    book = openpyxl.Workbook()
    for name, sizes in (("up", [1.125, 1.375]), ("down", [5, 7])):
        tab = book.create_sheet(name)
        for row in (["Pebble count"], [], [None, "b (cm)"], *([None, size] for size in sizes)):
            tab.append(row)
    book.save(tmp_path / "a.xlsx")
    assert {r.name: r.size_at(50) for r in read_references(tmp_path / "a.xlsx")} == {"up": 12.5, "down": 60}
    tab.append([None, datetime.date(2024, 2, 4)])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(EcpnError, match=r"row 6: .* is a date"):
        read_references(tmp_path / "a.xlsx")


def test_the_graphic_statistics_of_known_classes(read):
    (found,) = read("phi,weight % / 0,5 / 1,15 / 2,40 / 3,25 / 4,15 / -1,0")
    phi = {percent: -log2(found.size_at(100 - percent)) for percent in (5, 16, 50, 84, 95)}
    assert (phi[16] + phi[50] + phi[84]) / 3 == pytest.approx(1.814444)
    assert (phi[84] - phi[16]) / 4 + (phi[95] - phi[5]) / 6.6 == pytest.approx(1.112222)
