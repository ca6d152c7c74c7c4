"""What the workbench's server refuses, whatever the browser. It needs no coordinator."""

import http.client
import io
import json
import re
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from lab.browser import Workbench
from lab.commands import Served, sketchid
from sketchid.console.web.guard import OPEN
from sketchid.console.web.routes import make_app


class Visitor:
    def __init__(self, workbench):
        self.link = urlsplit(workbench.links[0])
        self.headers = {"Origin": f"http://{self.link.netloc}", "Content-Type": "application/json"}

    def ask(self, path, method="POST", body='{"active": true}', **headers):
        connection = http.client.HTTPConnection(self.link.netloc)
        sent = {name: value for name, value in (self.headers | headers).items() if value}
        connection.request(method, path, body, sent)
        response = connection.getresponse()
        response.text = response.read().decode()
        assert response.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        return response

    def drop(self, name):
        boundary, form = encode_multipart(
            {"name": name, "file": FileStorage(io.BytesIO(b"x"), "f")}
        )
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.ask("/api/enrollment/add", body=form, **kind)

    def enter(self):
        response = self.ask(f"/?{self.link.query}", "GET")
        self.headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
        self.headers["Workbench-Key"] = re.search(r'"key" content="(\w+)"', response.text)[1]


@pytest.fixture(scope="module")
def profile(tmp_path_factory, model):
    return Served.init(tmp_path_factory.mktemp("unserved") / "state", model).profile


@pytest.fixture
def workbench(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Workbench(profile) as started:
        yield started


def test_nothing_is_served_without_the_token(workbench):
    visitor = Visitor(workbench)
    [socket] = [each for each in workbench.family()[0].net_connections() if each.status == "LISTEN"]
    assert socket.laddr.ip == "127.0.0.1"
    for path in "/", "/?token=", "/?token=wr%C3%B6ng":
        response = visitor.ask(path, "GET")
        assert response.status == 403 and "open the newest link" in response.text
    rules = make_app(Mock(), Mock(), Mock()).url_map.iter_rules()
    paths = [rule.rule for rule in rules if rule.endpoint not in OPEN]
    assert len(paths) > 5
    for path in paths:
        assert visitor.ask(re.sub("<.*?>", "progress", path)).status == 401

    visitor.enter()
    assert visitor.ask("/api/pulse").status == 200
    assert visitor.ask("/api/pulse", Cookie="").status == 401
    assert visitor.ask("/api/pulse", **{"Workbench-Key": ""}).status == 401
    assert visitor.headers["Workbench-Key"] not in visitor.ask("/", "GET").text
    assert visitor.ask(f"/?{visitor.link.query}", "GET", Cookie="").status == 403


def test_other_hosts_and_origins_are_refused(workbench):
    (visitor := Visitor(workbench)).enter()
    renamed = f"example.test:{visitor.link.port}"
    for headers in (
        {"Host": renamed, "Origin": f"http://{renamed}"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": ""},
    ):
        assert visitor.ask("/api/pulse", **headers).status == 403


def test_errors_say_what_to_do(workbench, profile):
    (visitor := Visitor(workbench)).enter()
    for path, body, status, remedy in (
        ("/api/call/Operations/Status", "{}", 503, "start `sketchid serve`"),
        ("/api/call/Governance/AddUser", "{}", 400, "use the command line"),
        ("/api/call/Examination/Search", '{"top": "many"}', 400, "correct it"),
        ("/api/enrollment/sources", "{}", 400, "drop them"),
    ):
        response = visitor.ask(path, body=body)
        assert response.status == status and remedy in json.loads(response.text)["error"]
    done = sketchid("workbench", "--profile", profile, "--port", visitor.link.port, check=False)
    assert done.returncode == 1 and "give another --port" in done.stderr


def test_dropped_files_go_when_it_stops(workbench, tmp_path):
    (visitor := Visitor(workbench)).enter()
    assert (visitor.drop("../b.jpg").status, visitor.drop("a/b.jpg").status) == (400, 200)
    [file] = tmp_path.rglob("b.jpg")
    assert not file.stat().st_mode & 0o077
    assert workbench.stop() == 0
    assert not list(tmp_path.iterdir())
