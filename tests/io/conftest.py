import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def imagej(tmp_path_factory):
    """A function that runs a macro in ImageJ, and gives what it printed. `IMAGEJ_JAR` may name ij.jar."""
    jar = Path(os.environ.get("IMAGEJ_JAR", "/usr/share/java/ij.jar"))
    if not (jar.is_file() and shutil.which("java") and shutil.which("xvfb-run")):
        pytest.skip("ImageJ is absent; on Debian, install imagej and xvfb")

    def run(macro):
        home = tmp_path_factory.mktemp("imagej")  # which keeps the user's preferences out
        (home / "macro.ijm").write_text(f'{macro}\nprint("finished");', encoding="utf-8")
        java = ["java", f"-Duser.home={home}", "-jar", jar, "-batch", home / "macro.ijm"]
        # A mistake in a macro opens a dialog, which would wait for ever.
        command = ["xvfb-run", "--auto-servernum", "timeout", "120", *java]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stdout.endswith("finished\n"), done.stdout + done.stderr
        return done.stdout.removesuffix("finished\n")

    return run
