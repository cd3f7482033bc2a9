"""The Hugo recipe for related.json, exactly as the guide prints it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import samples
from samples import prose, write

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "recommend.md"


@pytest.mark.skipif(not shutil.which("hugo"), reason="needs Hugo")
def test_hugo_shows_related_pages_and_they_do_not_feed_back():
    partial = re.search(r"```go-html-template\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]
    write("layouts/partials/related.html", partial)
    write(
        "layouts/_default/single.html",
        '<title>{{ .Title }}</title>{{ .Content }}{{ partial "related.html" . }}',
    )
    write("config.toml", 'baseURL = "https://example.org/"')
    for subject in ("tea", "sailing"):
        for n in range(3):
            write(f"content/{subject}/{n}.md", "---", f"title: {subject} {n} <b>", "---", prose(subject, n))

    def build_and_analyze():
        subprocess.run(["hugo", "--quiet"], check=True)
        samples.pagekin("analyze", "--pages", "public", "--out", "out")
        return Path("out/related.json").read_text(encoding="utf-8")

    first = build_and_analyze()
    write("data/related.json", first)
    second = build_and_analyze()
    links = re.findall(
        r'<a href="(.*?)">(.*?)</a>', Path("public/tea/0/index.html").read_text(encoding="utf-8")
    )
    assert sorted(links) == [(f"/tea/{n}/", f"tea {n} &lt;b&gt;") for n in (1, 2)]
    assert second == first
