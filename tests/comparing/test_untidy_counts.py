import pytest

from ecpn_jax.comparing.reading import read_references

COUNTS = {8: 5, 11: 8, 16: 12, 22.6: 20, 32: 20, 45: 15, 128: 20}


@pytest.fixture
def read(tmp_path):
    def references(*lines):
        (tmp_path / "counts.csv").write_text("\n".join(lines))
        return read_references(tmp_path / "counts.csv")

    return references


def test_classes_that_no_stone_fell_in_may_be_left_out(read):
    (tally,) = read("size (mm),count", *(f"{size},{count}" for size, count in COUNTS.items()))
    assert tally.size_at(84) == pytest.approx(2**6.5 * 2 ** (0.5 * 4 / 20))


@pytest.mark.parametrize("heading", ["Station", "Thin section", "Plot", "Sites"])
def test_sites_go_by_many_headings(read, heading):
    found = read(f"{heading},b (mm)", *(f"{site},{size}" for site in ("up", "down") for size in (13, 27, 55)))
    assert [(each.name, each.stones) for each in found] == [("up", 3), ("down", 3)]


def test_layers_that_are_taken_together_are_named(read):
    (count,) = read("site,layer,b (mm)", *(f"A,{layer},{size}" for layer in "xy" for size in (13, 27, 55)))
    assert "all 2 of 'layer' taken together" in count.read_as


def test_a_box_of_statistics_beside_the_stones_hides_none(read):
    (count,) = read("stat,value,,b (mm)", "D50,41,,44", "Mean,44,,37", ",,,59", ",,,29")
    assert count.stones == 4
