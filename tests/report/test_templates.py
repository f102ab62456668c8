import tempfile

import jinja2
import pytest

from ecpn_jax.report import page


def test_compiled_templates_are_kept_and_replaced_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    as_in_a_new_process = page._template.__wrapped__
    as_in_a_new_process()
    (kept,) = tmp_path.rglob("*.cache")
    kept.write_bytes(kept.read_bytes()[:20])
    as_in_a_new_process()
    monkeypatch.setattr(jinja2.Environment, "compile", lambda *_: pytest.fail("compiled again"))
    assert as_in_a_new_process().name == "page.html"
