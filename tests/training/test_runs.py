"""Whole runs of a tiny model, through the command line."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import ecpn_jax
from ecpn_jax.cli import app
from ecpn_jax.simulation import simulate
from ecpn_jax.training import loop
from ecpn_jax.training.loop import train
from ecpn_jax.training.settings import load_config
from ecpn_jax.weights import load_weights

pytestmark = pytest.mark.xdist_group("runs")

TINY = """
init = "random"
steps = 84
checkpoint_every = 40
batch_size = 4
dtype = "float32"
model = { stages = 1, max_blocks = 1, side_features = 4 }
data = { patch_px = 32, grain_sizes_px = [8, 16, 32] }
optimizer = { learning_rate = 0.01 }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("training")
    (home / "tiny.toml").write_text(TINY)
    for seed in range(5):
        section = simulate(seed, shape=(64, 64), rock="loose_sand", grain_size_px=22, angles_deg=())
        for part, array in (("images", section.stack.plane), ("labels", section.labels.astype("u1"))):
            (home / "data" / part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(home / "data" / part / f"sand{seed}.png")
    return home


def start(home, run, *, launcher=("-m", "ecpn_jax"), xla_flags=""):
    command = [sys.executable, *launcher, "train", "--config", "tiny.toml", "--data", "data", "-o", run]
    # Compiling is most of what these runs cost.
    env = os.environ | {"XLA_FLAGS": f"--xla_backend_optimization_level=0 {xla_flags}"}
    return subprocess.Popen(
        command, cwd=home, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process, status=0):
    output = process.communicate(timeout=400)[0]
    assert process.returncode == status, output
    return output


def signal_once(process, happened, number):
    while not happened():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)
    process.send_signal(number)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


def logged(run):
    lines = (run / "metrics.jsonl").read_text().split("\n")[:-1]
    return [json.loads(line) for line in lines]


def losses(run):
    return {entry["step"]: entry["loss"] for entry in logged(run) if "loss" in entry}


def saved_config(run, *overrides):
    return load_config(run / "config.toml", [f"data.sources=['{run.parent / 'data'}']", *overrides])


@pytest.fixture(scope="module")
def run(home):
    """Beside it lies "killed": its folder as a kill would have left it, soon after the first checkpoint."""
    process = start(home, "run")
    signal_once(process, (home / "run/checkpoints/40").exists, signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    shutil.copytree(home / "run", home / "killed")
    process.send_signal(signal.SIGCONT)
    printed = finish(process)
    assert "best on 1 held-out" in printed and "Label files were read: 5 as instances" in printed
    (kinds,) = json.loads((home / "run/label_kinds.json").read_text())
    assert kinds == {f"sand{seed}": "instances" for seed in range(5)}
    return home / "run"


def copy_short_of_its_end(run, name):
    copy = Path(shutil.copytree(run, run.with_name(name)))
    shutil.rmtree(copy / "checkpoints/84")
    return copy


def test_a_run_learns_and_keeps_its_best_weights(run):
    assert losses(run)[80] < 0.8 * losses(run)[10]
    scores = {entry["step"]: entry["validation_pq"] for entry in logged(run) if "validation_pq" in entry}
    assert list(scores) == [40, 80, 84]
    assert scores[load_weights(run).notes["step"]] == max(scores.values())
    assert all(any((run / folder).iterdir()) for folder in ("tensorboard", "predictions"))
    assert ecpn_jax.segment(run.parent / "data/images/sand0.png", weights=run).labels.shape == (64, 64)


def test_a_run_killed_and_then_stopped_ends_bit_for_bit_the_same(home, run):
    again = home / "killed"
    assert not (again / "checkpoints/84").exists()

    (again / "metrics.jsonl").unlink()
    process = start(home, "killed")
    signal_once(process, lambda: (again / "metrics.jsonl").exists() and losses(again), signal.SIGTERM)
    assert "The same command resumes" in finish(process, 130)

    finish(start(home, "killed"))
    assert losses(again)[84] == losses(run)[84]
    np.testing.assert_equal(load_weights(again).variables, load_weights(run).variables)


def test_two_hosts_of_two_devices_pass_over_a_damaged_checkpoint_with_the_same_loss_and_hand_back(home, run):
    two = Path(shutil.copytree(run, home / "two"))
    os.truncate(max((two / "checkpoints/84").rglob("d/*"), key=os.path.getsize), 100)
    launcher = str(Path(__file__).with_name("one_of_two_hosts.py")), free_port()
    devices = "--xla_force_host_platform_device_count=2"
    hosts = [start(home, "two", launcher=(*launcher, number), xla_flags=devices) for number in "01"]
    printed = "".join(map(finish, hosts))
    assert printed.count("84: is damaged; going on from step 80") == 1
    assert losses(two)[84] == pytest.approx(losses(run)[84], abs=1e-4)
    assert [entry["step"] for entry in logged(two)] == [entry["step"] for entry in logged(run)]
    assert train(saved_config(two), two).step == 84


def test_other_settings_data_or_files_are_never_overwritten(home, run):
    with pytest.raises(ecpn_jax.EcpnError, match="seed was 0, not 1"):
        train(saved_config(run, "seed=1"), run)
    changed = Path(shutil.copytree(home / "data", home / "changed"))
    shutil.copy(changed / "labels/sand0.png", changed / "labels/sand1.png")
    with pytest.raises(ecpn_jax.EcpnError, match="other data"):
        train(saved_config(run, f"data.sources=['{changed}']"), run)
    with pytest.raises(ecpn_jax.EcpnError, match="holds files but no training run"):
        train(saved_config(run), changed)


def test_a_damaged_record_of_the_data_is_named(run):
    cut = Path(shutil.copytree(run, run.with_name("cut")))
    os.truncate(cut / "data.json", 30)
    with pytest.raises(ecpn_jax.EcpnError, match=r"data\.json: is damaged"):
        train(saved_config(cut), cut)


def test_a_non_finite_loss_keeps_the_last_good_checkpoint(run, monkeypatch):
    def poisoned(state, _):
        return jax.tree.map(lambda x: x * np.nan if x.dtype == np.float32 else x, state), {"loss": np.nan}

    broken = copy_short_of_its_end(run, "broken")
    monkeypatch.setattr("ecpn_jax.training.stepper.jit_train_step", lambda *_: jax.jit(poisoned))
    with pytest.raises(ecpn_jax.EcpnError, match="not finite by step 84; the checkpoint of step 80 is kept"):
        train(saved_config(broken), broken)
    assert [path.name for path in (broken / "checkpoints").glob("[0-9]*")] == ["80"]
    assert (broken / "weights.safetensors").read_bytes() == (run / "weights.safetensors").read_bytes()


def test_lost_weights_come_back_as_the_best_or_are_said_not_to_be(run):
    lost = Path(shutil.copytree(run, run.with_name("lost")))
    os.truncate(lost / "weights.safetensors", 99)
    assert train(saved_config(lost), lost).lost_best_step is None
    assert (lost / "weights.safetensors").read_bytes() == (run / "weights.safetensors").read_bytes()

    for path in list(lost.rglob("*.safetensors")):
        path.unlink()
    with (lost / "metrics.jsonl").open("a") as file:
        print(json.dumps({"step": 40, "validation_pq": 1.0}), file=file)
    assert train(saved_config(lost), lost).lost_best_step == 40
    assert load_weights(lost).notes["step"] == 84


@pytest.mark.parametrize(
    ("call", "status"),
    [("loop.train(settings.load_config('tiny.toml'), 'signalled')", -signal.SIGTERM), ("cli.main()", 130)],
)
def test_sigterm_ends_a_distributed_run_that_is_still_reading_its_data(home, call, status):
    (home / "signalled.py").write_text(
        "import os, signal, sys, time, jax\n"
        "from ecpn_jax import cli\n"
        "from ecpn_jax.training import loop, settings\n"
        "address = f'127.0.0.1:{sys.argv.pop(1)}'\n"
        "jax.distributed.initialize(\n"
        "    address, 1, 0, cluster_detection_method='deactivate', coordinator_bind_address=address\n"
        ")\n"
        "loop._checked = lambda *_: (os.kill(os.getpid(), signal.SIGTERM), time.sleep(5))\n" + call
    )
    finish(start(home, "signalled", launcher=("signalled.py", free_port())), status)


@pytest.mark.parametrize(
    ("f1", "verdict"),
    [((0.8, 0.05), "are worse"), ((0.01, 0.0), "may be worse"), ((0.8, 0.79), "Use"), ((0.1, 0.9), "Use")],
)
def test_weights_that_got_worse_are_not_suggested(tmp_path, monkeypatch, f1, verdict):
    monkeypatch.setattr("ecpn_jax.cli.train.keep_freed_memory", lambda: None)
    monkeypatch.setattr(loop, "train", lambda *_: loop.RunSummary(9, 9, 0, {"f1": f1}))
    printed = CliRunner().invoke(app, ["train", "--init", "default", "-o", str(tmp_path)]).stdout
    assert verdict in printed
    assert (f"--weights {tmp_path}" in printed) == (verdict == "Use") != ("--weights default" in printed)
