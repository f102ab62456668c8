import numpy as np
import pytest

from ecpn_jax.grains import measure_grains
from ecpn_jax.grains.contacts import measure_contacts
from ecpn_jax.grains.packing import packing_of, packing_sums
from ecpn_jax.simulation import fabric

SIDE = 40
SQUARE, HEXAGONAL = (1, 1j), (1, np.exp(1j * np.pi / 3))


def places(turn_deg, size):
    y, x = np.mgrid[:size, :size] + 0.5
    return (x + 1j * y) * np.exp(1j * np.deg2rad(turn_deg))


def numbered(column, row):
    return ((column + 100) * 200 + row + 100).astype(np.int32)


def squares(turn_deg=0, line_px=0, size=400):
    z = places(turn_deg, size)
    return numbered(z.real // SIDE, z.imag // SIDE) * (np.minimum(z.real % SIDE, z.imag % SIDE) >= line_px)


def discs(lattice, spacing, radius, turn_deg=0, size=600):
    """Discs that overlap meet in their common chord."""
    z, slant = places(turn_deg, size) / spacing, lattice[1]
    row = z.imag / slant.imag
    column, row = np.floor(z.real - row * slant.real), np.floor(row)
    corners = [(column + across, row + down) for across in (0, 1) for down in (0, 1)]
    distance = np.array([abs(z - a - b * slant) for a, b in corners]) * spacing
    return np.choose(distance.argmin(0), [numbered(*c) for c in corners]) * (distance.min(0) <= radius)


def measured(labels, mask=None, **options):
    """The contacts, which grains are whole, and the sums."""
    table = measure_grains(labels, mask=mask)
    contacts = measure_contacts(labels, table["label"], mask=mask, **options)
    return contacts, ~table["cut_by_frame"], packing_sums(contacts, table["edge_weight"])


def packing(labels, **options):
    """Contacts per grain, density and proximity."""
    return tuple(packing_of([measured(labels, **options)[2]]).values())


@pytest.mark.parametrize("turn_deg", [0, 7, 22.5, 30, 45])
def test_a_square_has_four_contacts_of_its_side_however_it_is_turned(turn_deg):
    contacts, whole, _ = measured(squares(turn_deg))
    assert set(contacts.count[whole]) == {4}
    assert contacts.length_px[whole].mean() == pytest.approx(4 * SIDE, rel=0.02 if turn_deg else 1e-6)
    assert packing(squares(turn_deg)) == pytest.approx((4, 100, 100))


@pytest.mark.parametrize("line_px", [1, 2, 3])
@pytest.mark.parametrize("turn_deg", [0, 30, 45])
def test_lines_drawn_between_squares_are_contacts(turn_deg, line_px):
    labels = squares(turn_deg, line_px, size=420)[20:, 20:]
    contacts, whole, _ = measured(labels)
    assert np.median(contacts.length_px[whole]) == pytest.approx(4 * SIDE, rel=0.07)
    assert packing(labels) == pytest.approx((4, 100, 100), rel=0.06)


@pytest.mark.parametrize("turn_deg", [0, 17, 45])
@pytest.mark.parametrize(
    ("lattice", "count", "density"), [(SQUARE, 4, np.pi / 4), (HEXAGONAL, 6, np.pi / 12**0.5)]
)
def test_packed_discs(lattice, count, density, turn_deg):
    per_grain, percent, _ = packing(discs(lattice, 50, 25, turn_deg))
    assert per_grain == pytest.approx(count, abs=0.05)
    assert percent == pytest.approx(100 * density, abs=0.8)


@pytest.mark.parametrize("turn_deg", [0, 17, 45])
@pytest.mark.parametrize(
    ("lattice", "count", "radius"), [(SQUARE, 4, 27), (SQUARE, 4, 31), (HEXAGONAL, 6, 27)]
)
def test_pressed_discs_meet_in_their_chords(lattice, count, radius, turn_deg):
    angle = 2 * np.arccos(25 / radius)
    flat, arcs = count * 2 * radius * np.sin(angle / 2), radius * (2 * np.pi - count * angle)
    contacts, whole, sums = measured(discs(lattice, 50, radius, turn_deg))
    assert set(contacts.count[whole]) == {count}
    # Pixels cannot show where the wedges at a contact's ends are under a pixel wide.
    assert -0.3 < (contacts.length_px[whole].mean() - flat) / count < 1.7
    assert packing_of([sums])["packing_proximity_percent"] == pytest.approx(100 * flat / (flat + arcs), abs=5)


@pytest.mark.parametrize("gap_px", [4, 6, 20])
@pytest.mark.parametrize("turn_deg", [0, 17])
def test_discs_apart_do_not_touch(gap_px, turn_deg):
    density = 100 * np.pi * (25 - gap_px / 2) ** 2 / 50**2
    assert packing(discs(SQUARE, 50, 25 - gap_px / 2, turn_deg)) == pytest.approx((0, density, 0), rel=0.02)


@pytest.mark.parametrize("line_px", [0, 2])
def test_no_contact_runs_through_a_pore(line_px):
    labels = squares(line_px=line_px)
    pores = np.zeros(labels.shape, bool)
    pores[:, ::SIDE] = True
    per_grain, _, proximity = packing(labels, pores=pores)
    assert per_grain == 2
    assert proximity == pytest.approx(50, abs=2)


def test_a_tight_rock_with_slivers_is_still_tight():
    labels = fabric(1, shape=(400, 400), rock="quartzite", grain_size_px=40)
    is_edge = (labels != np.roll(labels, 1, 0)) | (labels != np.roll(labels, 1, 1))
    slivered = labels * ~(is_edge & (labels % 3 == 0))
    assert packing(slivered, closed_gap_px=0)[2] < 85
    assert packing(slivered) == pytest.approx(packing(labels), rel=0.05)


def test_grains_under_the_cut_off_are_matrix():
    labels = np.zeros((40, 70), np.int32)
    labels[10:30, 10:30], labels[10:30, 30:50], labels[16:22, 50:56] = 1, 2, 3
    contacts, _, sums = measured(labels, resolved=np.array([True, True, False]))
    assert contacts.count.tolist() == [1, 1, 1]
    assert contacts.length_px == pytest.approx([20, 20, 6])
    assert packing_of([sums]) == pytest.approx(packing_of([measured(labels * (labels < 3))[2]]), rel=0.02)


def test_a_mask_and_outlines_short_of_the_frame_cost_nothing():
    mask = abs(places(0, 400) - 200 - 200j) < 180
    assert packing(squares(30) * mask, mask=mask) == pytest.approx((4, 100, 100))
    assert packing(np.pad(squares(30), 2))[2] == pytest.approx(100)


def test_small_fields_add_up_to_the_large_one():
    labels = fabric(2, shape=(1120, 1120), rock="lithic_sandstone", grain_size_px=40)
    fields = [labels[y : y + 140, x : x + 140] for y in range(0, 1120, 140) for x in range(0, 1120, 140)]
    sums = [measured(field)[2] for field in fields]
    assert tuple(packing_of(sums).values()) == pytest.approx(packing(labels), rel=0.04)


def test_samples_at_two_scales_pool_by_their_true_size():
    tight, loose = measured(squares())[0], measured(discs(SQUARE, 50, 15, size=400))[0]
    sums = [packing_sums(c, np.ones(len(c.count)), mm) for c, mm in ((tight, 2), (loose, 1))]
    assert packing_of(sums)["packing_density_percent"] == pytest.approx(80 + 20 * np.pi * 0.09, abs=0.1)


@pytest.mark.parametrize("line_px", [0, 2])
def test_strips_and_huge_labels_change_nothing(monkeypatch, line_px):
    labels = squares(30, line_px)
    expected = measured(labels)[0]
    monkeypatch.setattr("ecpn_jax.strips._STRIP_PIXELS", 16 * 400)
    huge = np.where(labels, labels.astype(np.int64) + 2**31 - labels.max(), 0).astype(np.uint32)
    for name, found in vars(measure_contacts(huge, np.unique(huge[huge > 0]))).items():
        assert found == pytest.approx(getattr(expected, name))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 30)])
def test_without_whole_grains_the_values_are_empty(shape):
    assert packing(np.zeros(shape, np.uint8)) == (None, 0, None)
    assert packing(np.ones(shape, np.uint8)) == (None, 100, None)
