import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import samples
from fastapi.testclient import TestClient
from samples import prose, write

from pagekin.analysis.pipeline import analyze
from pagekin.errors import PagekinError
from pagekin.recommend.recommender import load_recommender
from pagekin.server import create_app, latest

TOKEN = "a-token-for-the-tests"


def client(out, **options):
    return TestClient(create_app(out, token=TOKEN, **options), headers={"Authorization": f"Bearer {TOKEN}"})


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    site = samples.site(folder=folder / "site")
    write(site / "draft.html", f"<meta name=robots content=noindex><title>Draft</title><p>{prose('tea', 9)}")
    analyze(pages=site, out=folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def api(out):
    return client(out)


def test_recommend_answers_as_the_library_does(api, out):
    wanted = load_recommender(out).recommend(["/tea/0", "/tea/1"], 3).to_dict()
    assert api.get("/recommend?url=/tea/0&url=/tea/1&top=3").json() == wanted
    assert api.post("/recommend", json={"history": ["/tea/0", "/tea/1"], "top": 3}).json() == wanted
    assert api.post("/recommend", json={"history": []}).json()["fallback"]


def test_look_ups_agree_with_the_files(api, out):
    related = json.loads((out / "related.json").read_text(encoding="utf-8"))
    assert api.get("/related?url=https://example.org/tea/0").json()["pages"] == related["/tea/0.html"]
    page = api.get("/page?url=/tea/0").json()
    assert (page["title"], page["memberships"][0]["cluster"]) == ("tea 0", page["cluster"])
    members = api.get(f"/clusters/{page['cluster']}?skip=1&top=2").json()["members"]
    assert [member["url"] for member in members] == ["/tea/1.html", "/tea/2.html"]
    assert len(api.get("/clusters").json()["clusters"]) == 2
    assert api.get("/report").content == api.get("/").content == (out / "report.html").read_bytes()
    assert {"/recommend", "/related", "/page", "/classify", "/health"} < set(
        api.get("/openapi.json").json()["paths"]
    )


def test_private_pages_and_files_are_not_served(api):
    for path in (
        "/page?url=/draft",
        "/related?url=/draft",
        "/clusters/99",
        "/pages.csv",
        "/report/..%2Fpages.csv",
    ):
        assert api.get(path).status_code == 404
    assert api.get("/recommend?url=/draft").json() == api.get("/recommend?url=/invented").json()
    listed = api.get("/clusters").json()["clusters"]
    assert "/draft" not in str(listed) + "".join(api.get(f"/clusters/{c['cluster']}").text for c in listed)


def test_traffic_needs_the_token_unless_shared(out):
    def statuses(server, **options):
        return {
            server.get(path, **options).status_code for path in ("/", "/report", "/clusters", "/clusters/1")
        }

    browser = TestClient(create_app(out, token=TOKEN), "http://localhost", client=("127.0.0.1", 50000))
    assert browser.get("/recommend?url=/tea/0").status_code == 200
    assert statuses(browser) == statuses(browser, params={"token": "é" + TOKEN}) == {403}
    opened = browser.get(f"/?token={TOKEN}")
    assert (
        opened.headers["referrer-policy"] == "no-referrer" and "no-store" in opened.headers["cache-control"]
    )
    assert statuses(browser) == {200} and TOKEN not in str(browser.cookies)
    assert statuses(TestClient(create_app(out, share_all=True))) == {200}


def test_a_deployment_chooses_the_token(out, monkeypatch):
    assert create_app(out).state.token != create_app(out).state.token
    monkeypatch.setenv("PAGEKIN_TOKEN", TOKEN)
    assert create_app(out).state.token == TOKEN
    with pytest.raises(PagekinError, match="at least 16"):
        create_app(out, token="secret")


def test_only_named_origins_may_read(api, out):
    def allowed(server, origin):
        return server.get("/health", headers={"Origin": origin}).headers.get("access-control-allow-origin")

    named = client(out, origins=["https://Example.org/"])
    assert allowed(named, "https://example.org") == "https://example.org"
    assert allowed(named, "https://example.com") is allowed(api, "https://example.org") is None
    with pytest.raises(PagekinError, match="not an origin"):
        create_app(out, origins=["*"])


def test_requests_past_the_limits_are_refused(api):
    long = api.post("/recommend", json={"history": ["/tea/0"] * 201})
    assert long.status_code == 422 and "at most 200" in long.json()["detail"]
    assert api.get("/recommend?url=/tea/0&top=0").status_code == 422
    as_json = {"Content-Type": "application/json"}
    assert api.post("/recommend", content=b'{"history": [', headers=as_json).status_code == 422
    assert api.post("/recommend", content=rb'{"history": ["\ud800"]}', headers=as_json).status_code == 422
    assert api.post("/recommend", content=iter([b" " * 1_500_000] * 2), headers=as_json).status_code == 413


def test_classify_needs_and_uses_a_model(api, out):
    documents = {
        "documents": [{"text": prose("sailing", 20)}, {"html": f"<p>{prose('tea', 20)}", "url": "/new"}]
    }
    assert "--model" in api.post("/classify", json=documents).json()["detail"]
    samples.pagekin("train", samples.site(), "--out", "model")
    server = client(out, model="model")
    rows = server.post("/classify", json=documents).json()["documents"]
    assert [(row["url"], row["best"]) for row in rows] == [(None, "sailing"), ("/new", "tea")]
    assert server.post("/classify", json={"documents": [{"title": "Only"}]}).status_code == 422


def test_a_new_run_is_picked_up_and_a_damaged_one_is_not(out, monkeypatch):
    def until(done):
        deadline = time.monotonic() + 20
        while not done():
            assert time.monotonic() < deadline

    monkeypatch.setattr(latest, "POLL_SECONDS", 0.01)
    shutil.copytree(out, "out")
    options = {"pages": Path(samples.site(["tea", "chess"])).resolve(), "out": Path("out").resolve()}
    with client(options["out"]) as api:

        def knows_chess():
            time.sleep(0.02)
            return not api.get("/recommend?url=/chess/0").raise_for_status().json()["fallback"]

        assert not knows_chess()
        running = threading.Thread(target=analyze, kwargs=options)
        running.start()
        until(knows_chess)
        running.join()
        write("out/.pagekin/current.json", "{")
        until(lambda: api.get("/health").json()["status"] == "stale")
        assert knows_chess()


@contextmanager
def running(*command):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_behind_a_plain_proxy_only_the_printed_address_opens_the_report(out):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(sys.executable, "-m", "pagekin", "serve", out, "--port", "0") as server:
        origin, query = server.stderr.readline().split(" at ")[-1].split()[0].split("?")
        assert origin.startswith("http://127.0.0.1:")
        folders = (f"{name}_temp_path tmp;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        settings = write(
            "nginx.conf",
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;",
            *folders,
            f"server {{ listen 127.0.0.1:{port}; location /kin/ {{ proxy_pass {origin}; }} }} }}",
        )
        with (
            running("nginx", "-p", Path.cwd(), "-c", settings.resolve(), "-e", "stderr"),
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}/kin", transport=httpx.HTTPTransport(retries=6), timeout=30
            ) as visitor,
        ):
            assert visitor.get("/related?url=/tea/0").status_code == 200
            assert [visitor.get(path).status_code for path in ("/", "/clusters")] == [403, 403]
            assert visitor.get(f"/?{query}").content == (out / "report.html").read_bytes()
            assert visitor.get("/clusters").status_code == 200


def test_a_busy_port_is_named(out):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in samples.pagekin("serve", out, "--port", taken.getsockname()[1], status=1).err
