"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from ecpn_jax.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def require_known(line):
    _, name, *words = shlex.split(line, comments=True)
    options = {option for parameter in COMMANDS[name].params for option in parameter.opts}
    assert {word for word in words if re.match("--?[a-z]", word)} <= options, line


@pytest.mark.xdist_group("shipped")  # where the model is compiled already
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {"__name__": "__main__"})


@each_page
def test_commands_and_links_exist(page):
    for line in re.findall("^ecpn .*", "".join(blocks(page, "sh")).replace("\\\n", ""), re.M):
        require_known(line)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    require_known(re.search(f"ecpn {name}.*", COMMANDS[name].help.partition("Example")[2])[0])


def test_help_loads_no_array_library():
    check = "import sys, ecpn_jax.cli; sys.exit('numpy' in sys.modules or 'jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
