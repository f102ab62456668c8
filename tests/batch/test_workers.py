import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from ecpn_jax import EcpnError, machine
from ecpn_jax.batch import Method, Options, plan_batch, run_batch, segment_all, worker, workers
from ecpn_jax.inference.tiling import Network
from ecpn_jax.results.output import failure_note
from ecpn_jax.segmenters.method import _kept_segmenter
from ecpn_jax.workers import executors


@pytest.fixture
def photos(tmp_path, pebbles):
    (tmp_path / "photos").mkdir()
    for name, count in {"a": 3, "b": 4, "c": 5, "d": 6}.items():
        Image.fromarray(pebbles(count)).save(tmp_path / "photos" / f"{name}.png")
    return tmp_path / "photos"


@pytest.fixture
def before_tiles(monkeypatch):
    """Makes the network a threshold. The list that it gives may hold functions to call first, once each."""
    hooks = []

    def run(frames, ramps):
        if hooks:
            hooks.pop()()
        lit = np.where(frames[:, 0, ..., 0] > 127, 48, -48)
        levels = np.stack([0 * lit - 48, lit, lit, 0 * lit], axis=1)
        return (levels * ramps[:, None, 0, :, None] * ramps[:, None, 1, None]).astype("i1")

    monkeypatch.setattr("ecpn_jax.segmenters.ecpn.tile_network", lambda *_: Network(run, 3))
    _kept_segmenter.cache_clear()
    yield hooks
    _kept_segmenter.cache_clear()


@pytest.fixture
def processes(monkeypatch):
    started, start = [], executors._started_process
    monkeypatch.setattr(executors, "_started_process", lambda: started.append(start()) or started[-1])
    return started


def test_workers_give_what_one_process_does(photos, tmp_path, before_tiles, processes, caplog):
    (photos / "b.png").write_bytes((photos / "b.png").read_bytes()[:150])
    (tmp_path / "scales.csv").write_text("sample,pixel_size\na,1mm\nb,1mm\nc,0.5mm\nd,0.25mm\n")

    def run(out, count, least):
        method = Method(grain_size="28mm", settings={"least_confidence": least})
        options = Options(method, pixel_size=tmp_path / "scales.csv", workers=count)
        return [(each.name, each.status, each.error) for each in segment_all([photos], out, options)]

    one, two, threaded = tmp_path / "one", tmp_path / "two", tmp_path / "threaded"
    run(one, 1, 0.01)
    Image.fromarray(np.indices((90, 120))[1] > 30).save(one / "c" / "mask.png")
    shutil.copytree(one, two)
    shutil.copytree(one, threaded)
    expected = run(one, 1, 0)
    caplog.clear()
    assert run(two, 2, 0) == expected
    assert [status for _, status, _ in expected] == ["written", "failed", "written", "written"]
    assert any("mask.png: your mask is used" in message for message in caplog.messages)
    assert run(threaded, None, 0) == expected
    for path in [*one.rglob("*.csv"), *one.rglob("*.tif")]:
        assert {(out / path.relative_to(one)).read_bytes() for out in (two, threaded)} == {path.read_bytes()}
    assert len((two / "d" / "grains.csv").read_text().splitlines()) == 1 + 6
    assert [process.poll() is None for process in processes] == [False, False]


def test_a_dead_worker_fails_one_sample_and_a_stop_fails_none(photos, tmp_path, before_tiles, processes):
    plan = plan_batch([photos], tmp_path / "out")
    plan.out.mkdir()
    before_tiles.append(lambda: processes[0].kill())
    outcomes = workers.in_workers(plan.jobs, plan.options, 1)
    assert "a.png: a worker process has ended" in next(outcomes).error
    assert next(outcomes).status == "written"
    outcomes.close()
    assert [process.poll() is None for process in processes] == [False, False]
    again = {outcome.name: outcome.status for outcome in run_batch(plan)}
    assert (again["a"], again["b"]) == ("written", "up to date")


def test_stopped_threads_end_early_and_fail_no_sample(photos, tmp_path, before_tiles, monkeypatch):
    plan, held, stopped = plan_batch([photos], tmp_path / "out"), threading.Event(), threading.Event()
    plan.out.mkdir()
    find_grains = worker.find_grains

    def slow_but_for_the_first(reading, method):
        if reading.origin.name != "a":
            held.set()
            stopped.wait(20)
        return find_grains(reading, method)

    monkeypatch.setattr(worker, "find_grains", slow_but_for_the_first)
    monkeypatch.setattr(workers, "threading", SimpleNamespace(Event=lambda: stopped))
    outcomes = workers.in_threads(plan.jobs, plan.options)
    assert next(outcomes).status == "written" and held.wait(20)
    outcomes.close()
    assert [job.is_up_to_date() for job in plan.jobs] == [True, False, False, False]
    assert not any(failure_note(plan.out, name).exists() for name in "abcd")


@pytest.mark.parametrize(
    ("cores", "accelerator", "gigabytes", "samples", "megapixels", "expected"),
    [
        (16, True, 128, 100, 3, 16),
        (16, False, 128, 100, 3, 8),
        (2, False, 128, 100, 3, 1),
        (16, True, 128, 5, 3, 5),
        (16, True, 128, 10, 0.25, 1),
        (16, True, 16, 100, 40, 3),
    ],
)
def test_the_count_suits_the_machine(
    monkeypatch, cores, accelerator, gigabytes, samples, megapixels, expected
):
    for module in (workers, executors):
        monkeypatch.setattr(module, "usable_cores", lambda: cores)
    monkeypatch.setattr(executors, "usable_memory_bytes", lambda: gigabytes * 10**9)
    monkeypatch.setattr("ecpn_jax.inference.network.has_accelerator", lambda: accelerator)
    jobs = [SimpleNamespace(pixels=int(megapixels * 1e6))] * samples
    assert workers.worker_count(jobs, Options()) == expected


def test_no_workers_at_all_are_refused():
    with pytest.raises(EcpnError, match="--workers must be 1 or more"):
        Options(workers=0)


def test_the_limits_of_a_container_count(tmp_path, monkeypatch):
    (tmp_path / "job" / "step").mkdir(parents=True)
    limits = {"job/memory.max": "5000", "job/step/memory.max": "max", "job/step/cpu.max": "50000 100000"}
    for name, text in {**limits, "cpu.max": "max 100000", "own": "0::/job/step"}.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert (machine.usable_cores(), machine.usable_memory_bytes()) == (1, 5000)
