import numpy as np
import pytest

from ecpn_jax.grains import Conventions
from ecpn_jax.pipeline.storing import measure_into
from ecpn_jax.report.joining import join_results
from ecpn_jax.report.ledger import open_results
from ecpn_jax.results.findings import Findings
from ecpn_jax.samples.origin import Origin


@pytest.fixture(scope="session")
def field():
    """Grain 1 is a block that the frame cuts, with most of the area. 2 to 4 are discs, and 5 a speck."""
    y, x = np.indices((300, 400))
    labels = ((x < 150) & (y > 40) & (y < 241)).astype(np.int32)
    for label, (across, down, radius) in enumerate(
        [(220, 60, 40), (320, 60, 30), (220, 160, 20), (320, 160, 4)], 2
    ):
        labels[np.hypot(x - across, y - down) < radius] = label
    return labels


@pytest.fixture
def store(tmp_path):
    """Writes a sample on a grey picture into the folder `out`, and returns its record."""

    def store(name, labels, *, mask=None, conventions=None, **origin):
        open_results(tmp_path / "out")
        origin = Origin(name=name, shape=labels.shape, array_checksum=name, **origin)
        backdrop = [np.full((*labels.shape, 3), 128, np.uint8)]
        findings = Findings(origin, labels if mask is None else labels * mask, mask, backdrop=backdrop)
        return measure_into(tmp_path / "out" / name, findings, Conventions(**conventions or {}))

    return store


@pytest.fixture
def report(tmp_path):
    """Joins the samples, and returns the page's text."""

    def report():
        join_results(tmp_path / "out")
        return (tmp_path / "out/report.html").read_text(encoding="utf-8")

    return report
