"""Writers that work at the same time, and ones that are killed."""

import contextlib
import itertools
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest

from ecpn_jax.batch import running
from ecpn_jax.measuring.files import find_label_files
from ecpn_jax.measuring.request import Request
from ecpn_jax.measuring.running import measure_files
from ecpn_jax.pipeline import storing
from ecpn_jax.report.joining import join_results
from ecpn_jax.results.decisions import Decisions, write_decisions
from ecpn_jax.results.locking import sample_lock

OUT, A = Path("out"), Path("out/a")


class Killed(BaseException):
    pass


def measure():
    assert [outcome.error for outcome in measure_files(find_label_files([A]), OUT, Request())] == [""]


def is_free(folder):
    def attempt():
        with contextlib.suppress(filelock.Timeout), sample_lock(folder).acquire(blocking=False):
            return True
        return False

    with ThreadPoolExecutor(1) as other:
        return other.submit(attempt).result()


def before(monkeypatch, module, name, action):
    function = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: (action(), function(*given, **named))[1])


def test_a_killed_process_frees_its_lock(tmp_path):
    script = (
        "import pathlib, sys; from ecpn_jax.results.locking import sample_lock\n"
        "with sample_lock(a := pathlib.Path(sys.argv[1])), sample_lock(a): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert (is_free(tmp_path / "a"), is_free(tmp_path / "b")) == (False, True)
        holder.kill()
    with sample_lock(tmp_path / "a"):
        assert not (tmp_path / "a").exists()


def test_edits_made_while_segmenting_count(segment, photo, column, erase, hide, monkeypatch):
    def edit():
        assert is_free(A)
        hide(A, 90), write_decisions(A, Decisions(pixel_size_mm=2))

    photo("a.png", 4)
    segment()
    with monkeypatch.context() as patch:
        before(patch, running, "find_grains", edit)
        segment("--grain-size 30")
    assert (column(), column("sample_area_mm2")) == ({"a": "3"}, {"a": str(180 * 180)})
    with monkeypatch.context() as patch:
        before(patch, running, "find_grains", (A / "mask.png").unlink)
        segment("--grain-size 30")
    assert not (A / "mask.png").exists()
    segment("--grain-size 30")
    assert column() == {"a": "4"}
    assert not list(OUT.rglob("*.earlier-*"))


def test_a_file_that_another_program_saves_meanwhile_is_still_an_edit(
    segment, photo, column, erase, monkeypatch
):
    photo("a.png", 4)
    segment()
    erase(A, 1)
    free = []
    with monkeypatch.context() as patch:
        before(patch, storing, "analyse_findings", lambda: (erase(A, 2), free.append(is_free(A))))
        measure()
    assert free == [False]
    assert "edits not measured" in column("flags")["a"]
    measure()
    assert column() == {"a": "2"}


def test_joins_take_turns(segment, photo, column):
    photo("a.png", 4)
    segment()
    together = threading.Barrier(3)

    def join(number):
        together.wait()
        for size_mm in range(1, 4):
            with sample_lock(A):
                write_decisions(A, Decisions(pixel_size_mm=size_mm + number))
            measure() if number else join_results(OUT)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(join, range(3)))
    assert column() == {"a": "4"}
    assert not list(OUT.rglob("*.earlier-*"))


@contextlib.contextmanager
def killed_after(count):
    """No file is replaced or removed after so many have been. Gives a list that is empty if all were."""
    steps, refused = itertools.count(), []

    def step():
        if next(steps) >= count:
            refused.append(True)
            raise Killed

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        before(patch, Path, "replace", step)
        before(patch, Path, "unlink", lambda: refused and step())
        yield refused


# Measured, being measured when it is killed, and then wanted.
@pytest.mark.parametrize("history", [("start", "two", "start"), ("one", "start", "one")])
def test_a_killed_measure_is_made_good(segment, photo, column, erase, hide, stand_in, history):
    photo("a.png", 4)
    segment()
    first = (A / "labels.tif").read_bytes()

    def edit_to(state):
        (A / "labels.tif").write_bytes(first)
        (A / "mask.png").unlink(missing_ok=True)
        write_decisions(A, Decisions(pixel_size_mm={"start": None, "one": 1, "two": 2}[state]))
        if state != "start":
            erase(A, 1 if state == "one" else 2)
        if state == "two":
            hide(A, 90)

    measured, interrupted, wanted = history
    expected = {"start": ["4", "0", ""], "one": ["3", "1", "1"], "two": ["2", "1", "2"]}[wanted]
    edit_to(measured), measure(), edit_to(interrupted)
    shutil.copytree(OUT, "before")
    for count in itertools.count():
        shutil.rmtree(OUT), shutil.copytree("before", OUT)
        with killed_after(count) as refused:
            measure()
        edit_to(wanted), measure()
        assert [column(name)["a"] for name in ("grains", "corrected", "pixel_size_mm")] == expected, count
        assert len((A / "grains.csv").read_text().splitlines()) == 1 + int(expected[0])
        assert column("flags") == {"a": "few grains"}
        assert not [*OUT.rglob("*.earlier-*"), *OUT.rglob("*.partial")], count
        if wanted == "start":
            segment()
            assert len(stand_in) == 1, count
        if not refused:
            break
