"""A run that remembers groupings must give what a first run gives, whatever happened to the files."""

import functools
import os
from pathlib import Path

import pytest
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.samples import looks
from ecpn_jax.samples.finding import survey
from ecpn_jax.samples.groupings import Groupings
from ecpn_jax.simulation import simulate

KEPT = Path("groupings.json")


@functools.cache
def frames(seed):
    section = simulate(seed, shape=(160, 192), rock="quartz_sandstone", grain_size_px=20, angles_deg=(0, 45))
    return [Image.fromarray(frame) for frame in section.stack.frames]


@pytest.fixture(autouse=True)
def rock(tmp_path, monkeypatch):
    """`a` and `b` show one field, and `c` another. As BMP, all files are equally long."""
    monkeypatch.chdir(tmp_path)
    Path("rock").mkdir()
    for name, frame in zip("abc", (*frames(0)[:2], frames(1)[0]), strict=True):
        frame.save(f"rock/{name}.bmp")


def remembering(**options):
    earlier = Groupings(KEPT)
    samples = survey(["rock"], earlier=earlier, **options).samples
    earlier.save()
    return samples


def names(samples):
    return sorted("".join(sorted(path.stem for path in sample.files)) for sample in samples)


def test_unchanged_files_are_not_decoded_again(monkeypatch):
    first = remembering()
    monkeypatch.setattr(looks, "read_preview", lambda *_: pytest.fail("decoded"))
    assert remembering() == first
    assert names(first) == ["ab", "c"]


def overwrite_keeping_the_date():
    before = Path("rock/b.bmp").stat()
    frames(1)[1].save("rock/b.bmp")
    os.utime("rock/b.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))


def swap():
    for old, new in ("ax", "ca", "xc"):
        Path(f"rock/{old}.bmp").rename(f"rock/{new}.bmp")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (overwrite_keeping_the_date, ["a", "bc"]),
        (swap, ["a", "bc"]),
        (lambda: frames(1)[1].save("rock/d.bmp"), ["ab", "cd"]),
        (lambda: Path("rock/a.bmp").unlink(), ["b", "c"]),
        (lambda: KEPT.write_bytes(KEPT.read_bytes()[:-9]), ["ab", "c"]),
        (lambda: KEPT.write_text(KEPT.read_text().replace("[[[[0", "[[[[9")), ["ab", "c"]),
    ],
)
def test_changed_files_are_grouped_anew(change, expected):
    remembering()
    change()
    assert names(remembering()) == expected


def test_other_options_group_anew():
    Path("rock/a.bmp").rename("rock/s_ppl.bmp")
    Path("rock/c.bmp").replace("rock/s_xpl.bmp")
    Path("rock/b.bmp").unlink()
    assert [len(remembering(align=align)) for align in (True, False, True)] == [2, 1, 2]


def test_a_failure_to_read_is_not_remembered(monkeypatch):
    def fail(*_):
        raise EcpnError("the network drive is gone")

    with monkeypatch.context() as patch:
        patch.setattr(looks, "read_preview", fail)
        assert names(remembering()) == ["a", "b", "c"]
    assert names(remembering()) == ["ab", "c"]
