"""Who may reach the page, and what it will hand out."""

import http.client
import re
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import running_app
from helpers import tube
from scattergate_app.project import Project

pytestmark = pytest.mark.slow
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c2NhdHRlcmdhdGUtdGVzdA==",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    tube(folder / "a.fcs")
    with running_app(folder, folder) as (address, _):
        yield urlsplit(address), Project(folder)


@pytest.fixture
def get(served):
    def request(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", served[0].port, timeout=60)
        connection.request("GET", path, headers=headers)
        return connection.getresponse()

    return request


@pytest.fixture
def cookie(served, get):
    return get(f"/?{served[0].query}").getheader("set-cookie").partition(";")[0]


def test_it_prints_a_loopback_address_whose_token_opens_the_page(served, get):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{40,}", served[0].geturl())
    response = get(f"/?{served[0].query}")
    assert response.status == 200 and "HttpOnly; SameSite=Strict" in response.getheader("set-cookie")
    assert "default-src 'self'" in response.getheader("content-security-policy")


@pytest.mark.parametrize(
    ("path", "more", "admitted"), [("/tubes", {}, 200), ("/favicon.ico", {}, 200), (SOCKET, UPGRADE, 101)]
)
def test_without_the_token_or_from_another_host_or_origin_it_is_403(served, get, cookie, path, more, admitted):
    port = served[0].port
    assert get(path, Cookie=cookie, Origin=f"http://127.0.0.1:{port}", **more).status == admitted
    refused = [
        {},
        {"Cookie": cookie[:-1]},
        {"Cookie": cookie, "Host": f"other.example:{port}"},
        {"Cookie": cookie, "Origin": "http://other.example"},
        {"Cookie": cookie, "Origin": f"http://127.0.0.1:{port + 1}"},
        {"Cookie": cookie, "Origin": "null"},
    ]
    for headers in refused:
        response = get(path, **headers, **more)
        assert response.status == 403 and response.getheader("set-cookie") is None, headers
    assert get("/?token=%C3%A9").status == 403


def test_only_the_projects_own_files_are_handed_out(served, get, cookie):
    project = served[1]
    (project.home / "link.csv").symlink_to(project.data / "a.fcs")
    assert get(f"/files/{project.key}/samples.csv", Cookie=cookie).read() == project.sheet.read_bytes()
    for name in "../a.fcs", "%2e%2e/a.fcs", "link.csv", f"{project.data}/a.fcs", "app":
        assert get(f"/files/{project.key}/{name}", Cookie=cookie).status == 404
