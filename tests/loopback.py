"""Web servers on loopback. An answer is a body, (status, headers, body), or a function that gives one."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pagekin.pages.crawl import fetcher


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.methods.append(self.command)
        site.asked.append(self.path)
        site.times.append(time.monotonic())
        site.headers.append(self.headers)
        answer = site.pages.get(self.path, (404, {}, ""))
        answer = answer() if callable(answer) else answer
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def do_HEAD(self):
        self.send_error(405) if self.path.endswith("no-head") else self.do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setattr(fetcher, "FIRST_PAUSE", 0.01)
    servers = []

    def start(pages):
        site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        site.pages, site.asked, site.times, site.headers, site.methods = pages, [], [], [], []
        site.url = f"http://127.0.0.1:{site.server_port}"
        site.handle_error = lambda *_: None
        threading.Thread(target=site.serve_forever, args=(0.005,), daemon=True).start()
        servers.append(site)
        return site

    yield start
    for site in servers:
        site.shutdown()
        site.server_close()
