import logging
import os
import signal
import subprocess
import sys

import pytest

from ecpn_jax import EcpnError
from ecpn_jax.config import require
from ecpn_jax.workers import Processes, ask_parent


def test_a_worker_hands_back_results_errors_and_notes_and_outlives_signals(caplog):
    with Processes(1, answer=divmod) as workers:
        worker = workers.submit(os.getpid).result()
        assert worker != os.getpid()
        for number in (signal.SIGINT, signal.SIGTERM):
            os.kill(worker, number)
        workers.submit(print, "not an answer", flush=True)
        assert workers.submit(os.getenv, "JAX_PLATFORMS").result() == "cpu"
        with pytest.raises(EcpnError, match="a bad file"):
            workers.submit(require, False, "a bad file").result()
        workers.submit(logging.getLogger("ecpn_jax.notes").warning, "a note").result()
        assert caplog.messages == ["a note"]
        with pytest.raises(EcpnError, match="has ended"):
            workers.submit(os._exit, 1).result()
        with pytest.raises(ZeroDivisionError):
            workers.submit(ask_parent, 7, 0).result()
        assert workers.submit(ask_parent, 7, 2).result() == (3, 1)


@pytest.mark.parametrize("ending", ["raise SystemExit", "os.kill(os.getpid(), 9)"])
def test_workers_need_no_main_guard_and_leave_quietly_with_their_parent(tmp_path, ending):
    (tmp_path / "script.py").write_text(
        "import os, time\nfrom ecpn_jax.workers import Processes\n"
        "with Processes(2) as workers:\n"
        "    workers.submit(time.sleep, 0.2)\n"
        "    print(workers.submit(abs, -3).result(), flush=True)\n"
        f"    {ending}"
    )
    # The workers share the pipe for errors, so this waits for them too.
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60
    )
    assert (done.stdout, done.stderr) == ("3\n", "")
