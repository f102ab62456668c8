import io
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from skimage.segmentation import find_boundaries
from typer.testing import CliRunner

from ecpn_jax.cli import app
from ecpn_jax.review.server import Server


@pytest.fixture
def server(out, open_session):
    server = Server(open_session(out))
    yield server
    server.close()


@pytest.fixture
def ask(server):
    """Without a socket. A path with no slash in front is below the token."""

    def ask(path, body=None, **headers):
        address = urlsplit(server.address)
        return server.app.test_client().open(
            path if path.startswith("/") else address.path + path,
            base_url=f"http://{address.netloc}",
            method="GET" if body is None else "POST",
            json=body,
            headers=headers,
            buffered=True,
        )

    return ask


def test_it_listens_on_this_machine_alone_with_a_new_token_each_time(server, out, open_session):
    other = Server(open_session(out))
    addresses = [urlsplit(each.address) for each in (server, other)]
    assert server._server.socket.getsockname() == ("127.0.0.1", addresses[0].port)
    assert addresses[0].path != addresses[1].path
    assert len(addresses[0].path) > 30
    other.close()


@pytest.mark.parametrize("path", ["", "samples", "page/main.js", "state?sample=a", "picture?sample=a"])
def test_nothing_is_served_without_the_token_or_to_another_host_or_origin(server, ask, path):
    address = urlsplit(server.address)
    assert ask(path, Origin=f"http://{address.netloc}").status_code == 200
    refused = [
        ask(f"/{path}"),
        ask(f"{address.path[:-2]}/{path}"),
        ask(f"/é/{path}"),
        *(
            ask(path, Host=host)
            for host in ("rebound.example", f"rebound.example:{address.port}", "127.0.0.1:1")
        ),
        *(ask(path, Origin=origin) for origin in ("null", "http://elsewhere.example", "http://127.0.0.1:1")),
    ]
    assert {answer.status_code for answer in refused} == {403}
    assert not any(address.path.strip("/") in answer.text for answer in refused)


def test_a_refused_edit_changes_nothing(ask, out):
    before, revision = (out / "a/labels.tif").read_bytes(), ask("state?sample=a").json["state"]["revision"]
    path = f"do/delete?sample=a&revision={revision}"
    assert ask(path, {"points": [[50, 50]]}, Origin="http://elsewhere.example").status_code == 403
    assert ask(path).status_code == 405
    for body in (
        [],
        {},
        {"points": "x"},
        {"points": [[1, 2, 3]]},
        {"points": [[1e30, 1]]},
        {"points": [[None, 1]]},
    ):
        assert ask(path, body).status_code == 422
    assert (
        ask(f"do/name?sample=a&revision={revision}", {"points": [[50, 50]], "texts": [1]}).status_code == 422
    )
    assert (out / "a/labels.tif").read_bytes() == before
    assert ask(path, {"points": [[50, 50]]}).json["state"]["grains"] == 22


def test_the_browser_s_invitation_works_once(server, ask):
    path = urlsplit(server.invitation).path
    assert urlsplit(server.address).path.strip("/") not in path
    assert ask(path).location == server.address
    assert ask(path).status_code == 403


def test_no_other_file_is_served(ask, out):
    (out / "link").symlink_to(out / "a")
    for path in ("page/../server.py", "page/%2e%2e/server.py", "a/labels.tif", "../summary.csv", "page/"):
        assert ask(path).status_code in (403, 404)
    for name in ("../out/a", str(out / "a"), "..", ".", "", "link", "summary.csv"):
        assert "no sample" in ask(f"picture?sample={name}").json["error"]


def test_tiles_hold_the_picture_and_the_outlines(server, ask, out):
    def tile(path):
        return np.asarray(Image.open(io.BytesIO(ask(path).data)).convert("RGBA")).astype(int)

    photo = Image.open(out.parent / "photos/a.png")
    assert abs(tile("picture?sample=a&level=0&column=1")[..., :3] - np.asarray(photo)[:, 512:]).mean() < 3
    assert abs(tile("picture?sample=a&level=1")[..., :3] - np.asarray(photo.reduce(2))).mean() < 3
    labels = np.asarray(Image.open(out / "a/labels.tif"))
    for level, expected in ((0, labels), (-1, labels.repeat(2, 0).repeat(2, 1))):
        lines = find_boundaries(expected, mode="inner")[:512, 512:1024]
        assert np.array_equal(tile(f"outlines?sample=a&level={level}&column=1")[..., 3] > 0, lines)
    for query in ("level=0&column=2", "level=0&row=-1", "level=99", "level=-99"):
        assert {ask(f"{layer}?sample=a&{query}").status_code for layer in ("picture", "outlines")} == {422}


def test_segment_ends_by_naming_the_command(out):
    printed = CliRunner().invoke(
        app, ["segment", str(out.parent / "photos"), "-o", str(out.parent / "my out")]
    )
    assert printed.stdout.splitlines()[-1].endswith(f"ecpn review '{out.parent / 'my out'}'")
