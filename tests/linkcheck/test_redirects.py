"""Hosts' redirect files, in the forms that their documentation gives."""

import json
from pathlib import Path

import pytest
from samples import write

from pagekin import check_site

NETLIFY = """\ufeff# Moved
/old          /new.html
/news/*       /blog/:splat  301
/y/:year/:post /blog/:post.html 302!
/store id=:id /blog/a.html 301
/api/*        https://api.example.org/:splat 200
/lost         /nowhere
/retired      /new.html 410
/one          /two
/two          /one
/new.html     /nowhere
/de-only      /nowhere 302 Language=de
https://old.example.org/* https://example.org/:splat 301!
/*            /index.html 200
"""
TOML = """
[[redirects]]
from = "/old/"
to = "/new"
[[redirects]]
from = "/news/*"
to = "/blog/:splat"
[[redirects]]
from = "/blog/b.html"
to = "/nowhere"
force = true
"""
VERCEL = {
    "redirects": [
        {"source": "/old{/}?", "destination": "/new"},
        {"source": "/news/:path*", "destination": "/blog/:path*"},
        {"source": "/n/:id(\\d{1,})", "destination": "/new"},
        {"source": "/x/(.*)", "destination": "/blog/$1"},
        {"source": "/:path((?!uk/).*)", "has": [{"type": "header"}], "destination": "/uk/:path*"},
    ],
    "rewrites": [{"source": "/resize/:w/:h", "destination": "/api/sharp"}],
    "routes": [{"src": "/r/(?<name>[^/]+)", "status": 301, "headers": {"Location": "/blog/$name"}}],
}
FIREBASE = {
    "hosting": {
        "redirects": [
            {"source": "/old{,/**}", "destination": "/new"},
            {"source": "/news/:post*", "destination": "/blog/:post"},
            {"regex": "/n/(?P<id>\\d+)/(.*)", "destination": "/blog/:2"},
            {"source": "**/*.@(jpg|gif)", "destination": "https://cdn.example.org/"},
        ],
        "rewrites": [
            {"source": "/app/**", "function": "app"},
            {"source": "**", "destination": "/index.html"},
        ],
    }
}
HTACCESS = r"""
Redirect 301 /news /blog
redirect permanent "/old page" /new.html
Redirect gone /retired
RedirectMatch 301 ^/y/\d+/(.*)$ /blog/$1
RewriteEngine On
RewriteCond %{HTTPS} off
RewriteRule ^(.*)$ https://%{HTTP_HOST}/$1 [R=301,L]
RewriteCond %{HTTP_HOST} ^www
RewriteRule ^(.*)$ https://example.org/$1 [R=301,L]
RewriteRule ^OLD/?$ \
    new.html [NC,R=301,L]
RewriteCond %{REQUEST_FILENAME} !-f
RewriteRule ^([^.]+)$ $1.htm [L]
RewriteCond %{REQUEST_FILENAME} !-f
RewriteRule . /index.html [L]
"""


@pytest.mark.parametrize(
    ("file", "text", "alive", "lost"),
    [
        (
            "site/_redirects",
            NETLIFY,
            "/old/ /news/a /y/2020/a /store?id=1 /api/x /new.html /new/",
            "/de-only /gone /lost /news/c /one /retired",
        ),
        ("netlify.toml", TOML, "/old /news/a.html", "/blog/b.html /older"),
        (
            "vercel.json",
            json.dumps(VERCEL),
            "/old/ /news/a /n/12 /x/a /resize/1/2 /r/a /new",
            "/n/x /news/c /resize/1",
        ),
        ("firebase.json", json.dumps(FIREBASE), "/old/x/y /news/a /n/1/a /i/a.gif /app/x", "/gone /i/a.png"),
        (
            "site/.htaccess",
            HTACCESS,
            "/news/a.html /old%20page /y/1/a.html /old /plain",
            "/gone /newsy /retired",
        ),
        ("site/blog/.htaccess", "RewriteRule ^c$ a.html [R]", "/blog/c", "/c /new/"),
    ],
    ids=["_redirects", "netlify.toml", "vercel", "firebase", "htaccess", "htaccess in a folder"],
)
def test_rules_keep_links_alive_or_show_them_dead(dead, file, text, alive, lost):
    for name in ("new.html", "blog/a.html", "blog/b.html", "plain.htm"):
        write(f"site/{name}", "<p>Words")
    write(file, text)
    assert dead("".join(f'<a href="{url}">x</a>' for url in f"{alive} {lost}".split())) == lost.split()


def test_an_anchor_is_looked_for_where_the_redirect_leads(dead):
    write("site/new.html", "<p id=a>Words")
    write("site/_redirects", "/docs/old /docs/new.html", "/part /new.html#a")
    markup = "<a href=old#a></a><a href=old#b></a><a href=part#c></a>"
    assert dead(markup, prefix="/docs/") == ["/docs/new.html#b"]


def test_rules_that_are_ignored_or_unreadable_are_named(dead):
    write("site/_redirects", "/* /index.html 200")
    write("vercel.json", "{ not json")
    assert dead("<a href=/gone>x</a>") == ["/gone"]
    assert [("vercel.json" in one, "catches every URL" in one) for one in check_site("site").warnings] == [
        (True, False),
        (False, True),
    ]


def test_the_files_of_another_project_are_not_read(dead):
    write("site/.git/HEAD")
    write("netlify.toml", TOML)
    write("site/new.html")
    assert dead("<a href=/old>x</a>") == ["/old"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("vercel.json", "[" * 100_000),
        ("firebase.json", '{"hosting": {"redirects": [{"source": "/old", "destination": ["/"]}]}}'),
        ("netlify.toml", '[[redirects]]\nfrom = "/old"\nstatus = inf'),
        ("site/.htaccess", "RedirectMatch /o{99999999999} /"),
    ],
    ids=["deep", "list for a target", "endless status", "endless pattern"],
)
def test_a_malformed_file_is_a_warning(dead, file, text):
    write(file, text)
    assert dead("<a href=/old>x</a>") == ["/old"]
    assert Path(file).name in check_site("site").warnings[0]


def test_a_rule_that_multiplies_the_path_ends(dead):
    write("site/.htaccess", "RedirectMatch ^/o(.*)$ /o$1$1$1$1")
    assert dead("<a href=/old>x</a>") == ["/old"]


def test_a_conditional_rule_for_each_language_ends(dead):
    rule = "RewriteCond %{{HTTP:Accept-Language}} ^{0}\nRewriteRule ^(.*)$ /{0}/$1 [R,L]"
    write("site/.htaccess", *map(rule.format, ["de", "en", "es", "fr", "it"]))
    write("site/fr/tea.html", "<p>Words")
    assert dead("<a href=/tea>x</a><a href=/gone>x</a>") == ["/gone"]


def test_patterns_are_read_as_apache_reads_them(dead):
    write("site/.htaccess", "RedirectMatch ^/(?<year>[[:digit:]]+)$ /index.html")
    assert dead("<a href=/2020>x</a><a href=/gone>x</a>") == ["/gone"]


def test_a_pattern_that_backtracks_without_end_is_given_up(dead):
    write("site/.htaccess", r"RewriteRule ^(a|aa)+$ /index.html")
    assert dead(f"<a href=/{'a' * 80}.html>x</a>") == [f"/{'a' * 80}.html"]
    assert "takes too long" in check_site("site").warnings[0]
