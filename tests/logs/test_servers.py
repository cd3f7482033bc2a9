"""Real nginx and Apache, on loopback, log known visits."""

import http.client
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from samples import BROWSER, write

from pagekin.logs import read_logs
from pagekin.settings import Settings

SITE = "http://example.org"
QUOTED = BROWSER + ' (Slate 8" \\ é)'
REQUESTS = [
    ("/", BROWSER, None),
    ("/site.css", BROWSER, "/"),
    ("/docs/", QUOTED, None),
    ("/caf%C3%A9.html?utm_source=mail", BROWSER, "/"),
    ("/", "Mozilla/5.0 (compatible; bingbot/2.0)", None),
    ("/docs", BROWSER, "/caf%C3%A9.html"),
    ("/docs/", BROWSER, "/caf%C3%A9.html"),
    ("/gone.html", QUOTED, "/docs/"),
    ("/?id=7", QUOTED, "/docs/"),
]
NGINX_FORMAT = """log_format own '$msec|$remote_addr|$request_method|$uri$is_args$args|$status|'
    '$sent_http_content_type|"$http_user_agent"|"$http_referer"';"""
NGINX = """
daemon off; master_process off; pid {here}/pid; events {{}}
http {{
    types {{ text/html html; text/css css; }}
    client_body_temp_path {here}; proxy_temp_path {here}; fastcgi_temp_path {here};
    uwsgi_temp_path {here}; scgi_temp_path {here};
    {own}
    log_format json escape=json '{{"time":"$time_iso8601","ip":"$remote_addr","request":"$request",'
        '"status":$status,"referer":"$http_referer","user_agent":"$http_user_agent"}}';
    access_log {here}/combined.log; access_log {here}/other.log json; access_log {here}/own.log own;
    server {{ listen 127.0.0.1:{port}; root {here}/site; }}
}}
"""
APACHE_FORMAT = r'LogFormat "%{%d %b %Y %T %z}t %a %m %U%q %>s \"%{User-Agent}i\" \"%{Referer}i\"" own'
APACHE = r"""
ServerName example.org
Listen 127.0.0.1:{port}
PidFile {here}/pid
ErrorLog {here}/errors
DefaultRuntimeDir {here}
LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule dir_module /usr/lib/apache2/modules/mod_dir.so
DocumentRoot {here}/site
{own}
CustomLog {here}/own.log own
CustomLog {here}/combined.log "%h %l %u %t \"%r\" %>s %O \"%{{Referer}}i\" \"%{{User-Agent}}i\""
CustomLog {here}/other.log "%v:%p %h %l %u %t \"%r\" %>s %O \"%{{Referer}}i\" \"%{{User-Agent}}i\""
"""
SERVERS = {
    "nginx": (NGINX, NGINX_FORMAT, ["-e", "stderr", "-c"]),
    "apache2": (APACHE, APACHE_FORMAT, ["-X", "-f"]),
}


@contextmanager
def serving(name, here):
    program = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if program is None:
        pytest.skip(f"{name} is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config, own, options = SERVERS[name]
    write(here / "config", config.format(here=here, port=port, own=own))
    with subprocess.Popen([program, *options, here / "config"], start_new_session=True) as server:
        try:
            wait_for(lambda: (here / "pid").exists())
            yield port
            wait_for(
                lambda: all(log.read_bytes().count(b"\n") == len(REQUESTS) for log in here.glob("*.log"))
            )
        finally:
            server.kill()


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def here():
    """A folder that Apache can still read after it has given up root."""
    with tempfile.TemporaryDirectory() as folder:
        for page in ("index.html", "docs/index.html", "café.html", "site.css"):
            write(f"{folder}/site/{page}", "text")
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o755)
        yield Path(folder)


@pytest.mark.parametrize("name", SERVERS)
def test_known_visits_are_found(name, here):
    with serving(name, here) as port:
        for url, agent, referrer in REQUESTS:
            headers = {"Host": "example.org", "User-Agent": agent.encode()}
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
            connection.request(
                "GET", url, headers=headers | ({"Referer": SITE + referrer} if referrer else {})
            )
            connection.getresponse().read()
            connection.close()
    for log, log_format in (("combined.log", None), ("other.log", None), ("own.log", SERVERS[name][1])):
        traffic = read_logs(here / log, Settings(log_format=log_format))
        paths = traffic.urls["key"].str.strip_prefix("example.org")
        views = traffic.views.with_columns(page=paths.gather(traffic.views["page"]))
        visits = views.group_by("session").agg("page")["page"].to_list()
        assert sorted(visits) == [["/", "/caf%C3%A9", "/docs"], ["/docs", "/?id=7"]], log
        assert traffic.views["source"].count() == 3
        assert traffic.broken["url"].to_list() == ["/gone.html"]
        assert traffic.summary["dropped"] == {"asset": 1, "bot": 1, "redirect": 1, "error or other status": 1}
