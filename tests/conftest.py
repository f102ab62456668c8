import os
from pathlib import Path

import pytest

os.environ["JAX_PLATFORMS"] = "cpu"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public rock images, which is not part of the project."""
    folder = Path(os.environ.get("ECPN_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public rock images are absent; ECPN_TEST_DATA names their folder")
    return folder
