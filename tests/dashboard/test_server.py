"""Who may reach the server, and which files it gives."""

import http.client
import socket
from urllib.parse import urlencode, urlsplit

import pytest

from semilatent.errors import SemilatentError
from semilatent.workflows.importing import import_source
from semilatent_dashboard.launcher import launch
from semilatent_dashboard.sharing import Sharing
from semilatent_samples import SAMPLES
from tests.dashboard.driving import serving

CLIP = SAMPLES["social-events"] / "clips/001.mp4"
ITEM = "/files/item?" + urlencode({"collection": "one", "item": "001.mp4"})
STREAM = "/_stcore/stream"
DOWNLOAD, UPLOAD = "/media/0123.csv", "/_stcore/upload_file/session/file"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    import_source(CLIP, folder / "workspace/one", ["colour"])
    import_source(CLIP, folder / "outside", ["colour"])
    return folder / "workspace"


@pytest.fixture(scope="module")
def url(workspace):
    with serving(workspace) as address:
        yield address


def get(url, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=30)
    connection.request(method, path, headers=headers | (UPGRADE if path == STREAM else {}))
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


@pytest.mark.parametrize(("path", "status"), [("/", 200), (ITEM, 200), (STREAM, 101)])
def test_another_host_or_origin_is_refused(url, path, status):
    assert get(url, path).status == status
    assert get(url, path, Host="localhost").status == status
    for host in ("other.invalid", "localhost.other.invalid", "[", ""):
        assert get(url, path, Host=host).status in (400, 403)
    assert get(url, path, Origin="http://other.invalid").status == 403


def test_media_is_served_in_ranges(url):
    response = get(url, ITEM, Range="bytes=100-199")
    assert (response.status, response.body) == (206, CLIP.read_bytes()[100:200])


def test_only_the_collections_own_media_is_served(url, workspace):
    for collection, item in [
        ("one", str(CLIP)),
        ("one", "002.mp4"),
        ("one", "../items.csv"),
        ("../outside", "001.mp4"),
        (str(workspace.parent / "outside"), "001.mp4"),
    ]:
        for route in ("item", "poster"):
            query = urlencode({"collection": collection, "item": item})
            assert get(url, f"/files/{route}?{query}").status == 404
    assert get(url, "/files/words").status == 404


def test_beyond_loopback_everything_needs_the_secret(workspace):
    with serving(workspace, "--allow", CLIP.parent, host="0.0.0.0") as url:
        for path in ("/", ITEM, STREAM, DOWNLOAD, "/_stcore/health", "/?token=wrong", "/?token="):
            assert get(url, path).status == (403 if path == STREAM else 401)
        assert get(url, UPLOAD, "PUT").status == 401
        swapped = get(url, f"/?{urlsplit(url).query}")
        assert "token" not in swapped.headers["Location"]
        cookie = swapped.headers["Set-Cookie"].split(";")[0]
        assert [get(url, p, Cookie=cookie).status for p in ("/", ITEM, STREAM)] == [200, 200, 101]
        assert get(url, "/", Cookie=cookie, Host="other.invalid").status == 403


def test_behind_a_proxy_loopback_is_shared_too(workspace):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    secret, own = "a-secret-of-the-owner", f"http://127.0.0.1:{port}"
    flags = "--url", "https://team.invalid", "--port", port
    with serving(workspace, *flags, SEMILATENT_SECRET=secret) as link:
        assert link == f"https://team.invalid/?token={secret}"
        assert get(own, "/").status == 401
        swapped = get(own, f"/topics?run=run-001&token={secret}", Host="team.invalid")
        assert swapped.headers["Location"] == "/topics?run=run-001"
        assert "Secure" in swapped.headers["Set-Cookie"]
        headers = {"Host": "team.invalid", "Origin": "https://team.invalid"}
        headers["Cookie"] = swapped.headers["Set-Cookie"].split(";")[0]
        statuses = [get(own, path, **headers).status for path in ("/", STREAM, ITEM)]
        assert statuses == [200, 101, 404]  # No folder was named, so the clip is out of reach.


def test_bad_ways_to_share_are_refused(tmp_path, monkeypatch):
    for sharing, words in [
        (Sharing([tmp_path / "none"]), "--allow takes folders"),
        (Sharing(url="team.invalid"), "--url takes"),
        (Sharing(url="https://team.invalid/app"), "no path"),
    ]:
        with pytest.raises(SemilatentError, match=words):
            launch(tmp_path, sharing=sharing)
    monkeypatch.setenv("SEMILATENT_SECRET", "short")
    with pytest.raises(SemilatentError, match="at least 16"):
        launch(tmp_path, sharing=Sharing(url="https://team.invalid"))


def test_a_busy_port_that_was_asked_for_is_an_error(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(SemilatentError, match="use"),
    ):
        launch(tmp_path, busy.getsockname()[1], "127.0.0.1", False, print)
