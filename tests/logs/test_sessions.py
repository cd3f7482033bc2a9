import json
import random
import tempfile
from pathlib import Path

import pytest
from samples import BROWSER, line, pagekin, write

from pagekin.logs import read_logs, spill
from pagekin.logs.input import blocks
from pagekin.settings import Settings

SITE = "https://example.org"


def read(*lines, known=(), **settings):
    return read_logs(write("access.log", *lines), Settings(**settings), known=known)


def visits(traffic):
    return traffic.table().group_by("session", maintain_order=True).agg("url")["url"].to_list()


def steps(traffic):
    urls = traffic.urls["url"]
    return [(urls[a], urls[b]) for a, b in traffic.views.select("source", "page").drop_nulls().rows()]


def from_address(address, text):
    return address + text[text.index(" ") :]


def test_a_gap_over_the_timeout_ends_a_session():
    lines = line(0, "/a"), line(1800, "/b"), line(3601, "/c")
    assert visits(read(*lines)) == [["/a", "/b"], ["/c"]]
    assert visits(read(*lines, timeout=31)) == [["/a", "/b", "/c"]]


def test_referrers_restore_the_back_button_and_a_reload_is_no_step():
    traffic = read(
        line(0, "/a", referrer="https://www.google.co.uk/"),
        line(10, "/b", referrer=f"{SITE}/a"),
        line(20, "/b", referrer=f"{SITE}/a"),
        line(30, "/c", referrer="http://www.example.org/a/?utm_source=x"),
        line(40, "/typed"),
    )
    assert steps(traffic) == [("/a", "/b"), ("/a", "/c")]
    assert traffic.views["search"].to_list() == [True, False, False, False, False]
    assert (traffic.hosts, traffic.summary["referrers"]) == (["example.org"], True)


@pytest.mark.parametrize("cut", [lambda text: text, lambda text: text.partition(' "-"')[0]])
def test_without_referrers_order_gives_the_steps(cut):
    traffic = read(*map(cut, [line(0, "/a"), line(9, "/b"), line(20, "/b"), line(9000, "/c")]))
    assert (steps(traffic), traffic.summary["referrers"]) == ([("/a", "/b")], False)


def test_referrers_cut_down_to_the_origin_are_no_steps_from_home():
    lines = [
        line(9 * n, f"/{n or ''}", v, referrer=f"{SITE}/" if n else "-") for v in range(25) for n in range(4)
    ]
    assert set(steps(read(*lines))) == {("/", "/1"), ("/1", "/2"), ("/2", "/3")}


def test_clicks_within_one_second_follow_their_referrers():
    lines = line(0, "/a", referrer=f"{SITE}/b"), line(0, "/b", referrer=f"{SITE}/c"), line(0, "/c")
    assert visits(read(*lines)) == [["/c", "/b", "/a"]]


def test_the_site_is_known_when_only_its_home_page_refers():
    lines = line(0, "/", referrer="https://t.co/"), line(9, "/a", referrer=f"{SITE}/")
    assert steps(read(*lines, line(9, "/b", 2, referrer="https://t.co/"))) == [("/", "/a")]


def test_a_stranger_with_one_of_our_paths_is_not_the_site():
    lines = [line(9 * n, f"/{n}", referrer=f"{SITE}/{n - 1}" if n else "-") for n in range(9)]
    assert read(*lines, line(0, "/2", 2, referrer="https://other.net/1")).hosts == ["example.org"]


def test_a_mistyped_host_is_pointed_out_and_costs_no_steps():
    traffic = read(line(0, "/a"), line(9, "/c"), line(19, "/b", referrer=f"{SITE}/a"), host=["exmple.org"])
    assert steps(traffic) == [("/a", "/b")]
    assert "exmple.org is nowhere in the logs, which name example.org" in traffic.summary["warnings"][-1]


def test_a_backend_goes_by_the_name_that_people_see():
    lines = [line(9 * n, f"/{n}", referrer=f"{SITE}/{n - 1}" if n else "-") for n in range(9)]
    traffic = read(*(f"web.internal:80 {text}" for text in lines))
    assert (traffic.hosts, traffic.urls["key"][0], len(steps(traffic))) == (
        ["example.org"],
        "example.org/0",
        8,
    )


def test_virtual_hosts():
    lines = f"docs.example.org:443 {line(0, '/')}", f"WWW.shop.example:80 {line(9, '/')}"
    traffic = read(*lines)
    assert visits(traffic) == [["https://docs.example.org/", "https://www.shop.example/"]]
    assert "docs.example.org, shop.example" in traffic.summary["warnings"][-1]
    traffic = read(*lines, host=["https://www.shop.example/"])
    assert (visits(traffic), traffic.summary["dropped"]) == ([["/"]], {"other host": 1})


def test_an_attempt_to_use_the_server_as_a_proxy_names_no_site():
    traffic = read(*(line(n, f"/{n}", n) for n in range(60)), line(0, "http://elsewhere.example/"))
    assert (traffic.hosts, traffic.summary["dropped"]) == ([], {"other host": 1})


def test_amp_caches_and_mobile_twins():
    cache = "https://example-org.cdn.ampproject.org/v/s/example.org/m/product/1?amp_js_v=0.1"
    traffic = read(
        line(0, "/product/1"), line(0, "/m/product/1", 2), line(9, "/m/product/2", 2, referrer=cache)
    )
    assert traffic.urls.select("key", "url").rows() == [
        ("/product/1", "/product/1"),
        ("/product/2", "/m/product/2"),
    ]
    assert steps(traffic) == [("/product/1", "/m/product/2")]
    assert traffic.rules.identify("/m/product/1").key == "/product/1"


def test_a_folder_called_m_is_not_a_mobile_site():
    assert (
        read(line(0, "/m/mango"), line(9, "/m/melon"), line(19, "/a/apple"), line(29, "/")).rules.mobile == ()
    )


def test_spellings_of_one_address():
    same = ["2001:DB8:0:0::1", "[2001:db8::1]:443", "2001:db8::1"], ["192.0.2.1:80", "::ffff:192.0.2.1"]
    lines = [
        from_address(one, line(9 * n + v, f"/{v}"))
        for v, each in enumerate(same)
        for n, one in enumerate(each)
    ]
    assert visits(read(*lines)) == [["/0"] * 3, ["/1"] * 2]


@pytest.mark.parametrize(
    "address", ["172.70.{}.9", "2a06:98c1::{}", "103.245.223.{}", "130.176.{}.1", "10.0.0.2"]
)
def test_behind_a_cdn_referrers_join_the_views(address):
    paths = [
        (v, f"/{topic}{n}", f"{SITE}/{topic}{n - 1}" if n else "-", n)
        for v in range(6)
        for topic in "ab"
        for n in range(3)
    ]
    lines = [line(9 * n, url, referrer=ref, agent=f"{BROWSER} {v}") for v, url, ref, n in paths]
    traffic = read(*(from_address(address.format(n), text) for n, text in enumerate(lines)))
    assert sorted(visits(traffic)) == [["/a0", "/a1", "/a2"]] * 6 + [["/b0", "/b1", "/b2"]] * 6
    assert any("CDN" in warning for warning in traffic.summary["warnings"])


def test_an_address_next_to_a_cdn_range_is_a_visitor():
    addresses = "146.75.128.1", "167.82.176.1", "2a06:98c8::1", "2600:9000:2000::1"
    assert read(*(from_address(one, line(0, "/a")) for one in addresses)).urls["networks"][0] == 4


def test_each_line_has_its_reason():
    traffic = read(
        *[line(0, "/a")] * 2,
        line(1, "/form").replace("GET", "POST"),
        line(2, "/old", status=302),
        line(3, "/gone", status=404),
        line(4, "/private/x"),
        line(86_399, "/release-1.2", status=304),
        line(86_400, "/late"),
        until="2026-06-01",
        exclude=["^/private/"],
    )
    reasons = "duplicate", "not GET", "redirect", "error or other status", "excluded", "outside the dates"
    assert traffic.summary["dropped"] == dict.fromkeys(reasons, 1)
    assert visits(traffic) == [["/a"], ["/release-1.2"]]


def test_broken_links_and_redirects():
    here = f"{SITE}/a"
    traffic = read(
        line(0, "/a"),
        line(1, "/favicon.ico", status=404, referrer=here),
        line(9, "/gone", status=404, referrer=here),
        line(19, "/paper.pdf", status=404, referrer=here),
        line(29, "/old", status=301, referrer=here),
        line(30, "/new", referrer=here),
        line(39, "/account", status=302, referrer=here),
        line(39, "/login", referrer=here),
        line(49, "/a", referrer=f"{SITE}/gone"),
        line(0, "/gone", 2, 404, "https://blog.example.net/post?user=ada"),
        line(0, "/gone", 3, 404, "http://203.0.113.5/"),
        line(0, "/.env", 4, 404),
    )
    assert traffic.broken.select("url", "source", "referrer").rows() == [
        ("/gone", None, None),
        ("/gone", None, "blog.example.net"),
        ("/gone", 0, None),
        ("/paper.pdf", 0, None),
    ]
    assert [time.second for time in traffic.broken["last"]] == [0, 0, 9, 19]
    assert traffic.broken["next"].to_list() == [None, None, 2, 2]
    assert traffic.urls["url"][2] == "/new"
    assert traffic.redirects.rows() == [("/old", "/new", 1)]
    assert "/gone" not in traffic.urls["url"]


def test_dropped_parameters_are_named_and_a_likely_page_name_is_pointed_out():
    lines = [line(n, f"/show.cgi?sku={n}&fbclid={n}&secret{n}", n) for n in range(30)]
    summary = read(*lines).summary
    assert summary["params"] == {"fbclid": 30, "sku": 30}
    assert "--keep-param sku" in summary["warnings"][-1]
    assert len(read(*lines, keep_param=["SKU"]).urls) == 30


def test_a_short_log_is_said_first():
    assert "only 41 minutes" in read("junk", line(0, "/a"), line(2460, "/b")).summary["warnings"][0]


def test_nothing_personal_is_written_or_spilled(monkeypatch):
    monkeypatch.setattr(spill, "HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: Path(dir, "..", "kept").open("w+b"))  # noqa: SIM115
    urls = "/a?email=ada%40example.org", "/b?token=s3cr3t&id=ada@example.org", "/c;jsessionid=s3cr3t?s3cr3t"
    lines = [
        from_address("203.0.113.77", line(n, url, referrer=SITE + urls[1])) for n, url in enumerate(urls)
    ]
    write("access.log", *lines, lines[0][:50])
    done = pagekin("sessions", "access.log", "--out", "views.csv", "--json", "--scratch", "scratch")
    assert json.loads(done.out)["views"] == 3
    assert Path("kept").stat().st_size > 0
    assert list(Path("scratch").iterdir()) == []
    everything = (done.out + done.err).encode() + Path("views.csv").read_bytes() + Path("kept").read_bytes()
    assert not [secret for secret in (b"203.0", b"ada%", b"ada@", b"s3cr3t") if secret in everything]


def test_a_full_disk_names_the_scratch_space(monkeypatch):
    def full(dir):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spill, "HELD_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    write("access.log", line(0, "/a"))
    assert "--scratch" in pagekin("sessions", "access.log", "--out", "views.csv", status=1).err


def random_lines(pick):
    urls = ["/", "/a", "/a/", "/b?id=1", "/b?x=2", "/m/a", "/c.css", "/img/1", "/img/2", "/robots.txt"]
    lines = [
        line(
            pick.choice([0, 1, 2, 60, 5000]) + pick.randrange(3),
            pick.choice(urls),
            pick.randrange(40),
            pick.choice([200, 200, 200, 304, 301, 404]),
            pick.choice(["-", "https://bing.com/", *(SITE + url for url in urls[:6])]),
            pick.choice([BROWSER, BROWSER, BROWSER + " 2", "curl/8"]),
        )
        for _ in range(500)
    ]
    return [
        from_address("172.70.0.1", text) if pick.random() < 0.1 else text for text in dict.fromkeys(lines)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_order_files_overlaps_and_spilling_change_nothing(seed, monkeypatch):
    pick = random.Random(seed)
    lines = random_lines(pick)
    whole = read(*lines)
    lines += pick.sample(lines, 100)
    pick.shuffle(lines)
    files = [write(f"part{n}.log", *lines[n::3]) for n in range(3)]
    monkeypatch.setattr(spill, "HELD_BYTES", 5000)
    monkeypatch.setattr(spill, "BUCKET_ROWS", 200)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    parts = read_logs(files)
    for name in ("urls", "views", "broken", "redirects", "crawlers"):
        assert getattr(parts, name).equals(getattr(whole, name)), name
    assert parts.summary["lines"] == len(lines) == len(parts.views) + sum(parts.summary["dropped"].values())
    assert parts.views.equals(parts.views.sort("session", "time", maintain_order=True))
    assert parts.views["visitor"].unique(maintain_order=True).to_list() == list(
        range(parts.summary["visitors"])
    )


@pytest.mark.parametrize("seed", range(3))
def test_sessions_agree_with_a_plain_loop(seed):
    pick = random.Random(seed)
    hits = sorted(
        (second, pick.randrange(9), f"/{pick.choice('abcdef')}") for second in pick.sample(range(40_000), 200)
    )
    expected, last = [], {}
    for second, client, url in hits:
        if client not in last or second - last[client][0] > 1800:
            expected.append([])
            last[client] = second, expected[-1]
        last[client] = second, last[client][1]
        last[client][1].append(url)
    assert visits(read(*(line(second, url, client) for second, client, url in hits))) == expected


@pytest.mark.parametrize(
    ("addresses", "networks"),
    [
        (["192.0.2.1", "192.0.2.200", "192.0.3.1"], 2),
        (["2001:db8:a:1::7", "2001:db8:a:2::9", "2001:db8:b::1", "2001:db8::1", "2001:db8:0:5::1"], 3),
        (["ppp1.dial.example.net", "ppp2.dial.example.net", "www.example.edu"], 2),
        (["162.158.1.1", "162.158.2.1", "104.16.0.1"], 1),  # a CDN's, with one agent
        ([f"10.0.{n}.1" for n in range(130)], 100),
    ],
)
def test_networks_are_counted_for_each_page(addresses, networks):
    visit = line(0, "/a"), line(9, "/b", referrer=f"{SITE}/a")
    urls = read(*(from_address(address, text) for address in addresses for text in visit)).urls
    assert urls.select("networks", "clicked_networks").rows() == [(networks, 0), (networks, networks)]
