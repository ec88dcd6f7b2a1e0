import re
import signal
import subprocess
import sys

import httpx
import pytest

from tabgauge.cli import serve as command
from tabgauge.core.errors import InputError
from tabgauge.server import Access

TOKEN = "a-token-for-tests-only"


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("TABGAUGE_TOKEN", raising=False)


@pytest.fixture(scope="module")
def folder(graded, tmp_path_factory):
    graded.run.save(path := tmp_path_factory.mktemp("served") / "run")
    return path


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("LocalHost:8000", 200),
        ("[::1]:8000", 200),
        ("other.example", 400),
        ("localhost.example:8000", 400),
        ("[", 400),
    ],
)
def test_the_host_header_is_checked(graded, host, status):
    for path in ("health", "", "page/run"):
        assert graded.get(path, headers={"Host": host}).status_code == status


def test_a_token_guards_all_that_tells_of_the_run(graded, serve):
    with serve(graded.run, Access(token=TOKEN, names=("Plant.example",))) as client:
        closed = ["openapi.json", "page/run", "page/start?part=all&number=0"]
        for given in ("", TOKEN, f"Bearer {TOKEN}x", "Bearer 열쇠"):
            headers = {"Authorization": given.encode()}
            assert {client.get(path, headers=headers).status_code for path in closed} == {401}
            assert client.post("predict", json={}, headers=headers).status_code == 401
        assert all(client.get(path).is_success for path in ("health", "", "static/page.js"))
        headers = {"Authorization": f"Bearer {TOKEN}", "Host": "plant.example:8000"}
        assert all(client.get(path, headers=headers).is_success for path in closed)
        assert client.get("health", headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    "settings",
    [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"host": "a.example"}, {"names": ("a",)}],
)
def test_reach_beyond_this_machine_needs_a_token(settings):
    with pytest.raises(InputError, match="needs a token"):
        Access(**settings)
    assert not Access(**settings, token=TOKEN).admits("")


def test_the_command_names_what_is_wrong(cli, folder, graded, monkeypatch):
    def error(*arguments):
        status, _, text = cli("serve", *arguments, "--port", graded.base_url.port)
        assert status == 2
        return text

    assert "needs a token" in error(folder, "--allow-host", "plant.example")
    assert "at least 16" in error(folder, "--token", "1234")
    assert "Choose another --port" in error(folder)
    assert "absent" in error(folder / "absent")
    monkeypatch.setattr(command, "find_spec", lambda _: None)
    assert "serve extra" in error(folder)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process.")
def test_the_command_serves_on_loopback_until_ctrl_c(folder, monkeypatch):
    monkeypatch.setenv("TABGAUGE_TOKEN", TOKEN)
    arguments = [sys.executable, "-m", "tabgauge", "serve", folder, "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                assert client.get("health").is_success
                assert client.get("page/run").status_code == 401
            server.send_signal(signal.SIGINT)
            assert (server.wait(300), server.stderr.read()) == (0, "")
        finally:
            server.kill()
