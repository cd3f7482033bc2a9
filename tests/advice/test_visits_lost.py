from pathlib import Path

import samples
from samples import prose, write
from walks import walks

from pagekin import analyze


def test_a_renamed_page_and_a_missing_script_are_weighed_by_their_readers():
    samples.site()
    links = '<a href="/tea/0.html">leaves</a> <a href="/tea/1.html">kettles</a>'
    write(
        "site/index.html", f'<title>Home</title><script src="/gone.js"></script><p>{prose("tea", 9)} {links}'
    )
    log = walks(*[["/", "/tea/0.html"]] * 12)
    before = analyze(log, "site")
    Path("site/tea/0.html").rename("site/tea/leaves.html")
    run = analyze(log, "site", previous=before)
    assert run.redirects.select("url", "fix", "visits").rows() == [("/tea/0.html", "/tea/leaves.html", 12)]
    assert run.advice.filter(kind="broken_file")["visits"].to_list() == [12]
