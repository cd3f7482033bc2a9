import ipaddress
import re
from collections import Counter

import pytest
import samples

from pagekin.advice import KINDS
from pagekin.analysis.pipeline import analyze
from pagekin.demo import write_demo
from pagekin.demo.website import read_pages
from pagekin.errors import PagekinError


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_is_the_same_every_time_and_says_it_is_simulated(tmp_path):
    site, _ = write_demo(tmp_path / "one")
    write_demo(tmp_path / "two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert "simulated" in (site / "index.html").read_text(encoding="utf-8")
    assert "simulated" in (tmp_path / "one" / "SIMULATED.txt").read_text(encoding="utf-8")


def test_only_the_planted_link_is_broken_and_only_the_planted_page_an_orphan():
    pages = read_pages()
    targets = {url for page in pages.values() for url in page.links}
    assert targets - pages.keys() == {"/kitchen/sterilizing-jars.html"}
    assert {url for url, page in pages.items() if page.subject} - targets == {"/bees/wasps.html"}
    assert all(url in pages and url not in page.links for page in pages.values() for url in page.missing)


def test_the_log_uses_documentation_addresses_and_follows_the_broken_link(tmp_path):
    _, log = write_demo(tmp_path)
    lines = log.read_text(encoding="utf-8").splitlines()
    reserved = [ipaddress.ip_network("2001:db8::/32"), ipaddress.ip_network("192.0.2.0/24")]
    for address in {line.split()[0] for line in lines}:
        assert any(ipaddress.ip_address(address) in network for network in reserved)
    missed = Counter(re.findall(r'GET (\S+) HTTP/1.1" 404', "\n".join(lines)))
    assert missed["/kitchen/sterilizing-jars.html"] > 10


@pytest.mark.parametrize(
    ("name", "after_a_demo"), [("access.log", False), ("site/mine.html", False), ("access.log", True)]
)
def test_a_users_own_files_are_left_alone(tmp_path, name, after_a_demo):
    if after_a_demo:
        assert write_demo(tmp_path) == write_demo(tmp_path)
    samples.write(tmp_path / name, "mine")
    before = contents(tmp_path)
    with pytest.raises(PagekinError, match="left alone"):
        write_demo(tmp_path)
    assert contents(tmp_path) == before


def test_the_demo_shows_its_subjects_its_faults_and_its_missing_links(tmp_path):
    site, log = write_demo(tmp_path)
    run, pages = analyze(log, site), read_pages()
    found = {(pages[url].subject, cluster) for url, cluster in run.pages["url", "cluster"].rows()}
    pairs = [(subject, cluster) for subject, cluster in found if subject]
    assert len(pairs) == len({cluster for _, cluster in pairs}) == 6
    assert set(run.advice["kind"]) == set(KINDS)
    planted = {(url, target) for url, page in pages.items() for target in page.missing}
    assert planted <= set(run.links.head(20)["source", "target"].rows())
