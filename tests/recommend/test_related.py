import samples
from samples import prose, write
from walks import walks

from pagekin.analysis.pipeline import analyze


def related(run, url):
    return sorted(target for source, target, *_ in run.related.iter_rows() if source == url)


def test_related_pages_share_a_subject_and_are_not_home_menu_or_private():
    menu = '<nav><a href="/">Home</a> <a href="/tea/3.html">Our best tea</a></nav>'
    for subject in ("tea", "sailing"):
        for n in range(4):
            write(f"site/{subject}/{n}.html", f"<title>{subject} {n}</title>{menu}<p>{prose(subject, n)}")
    write("site/index.html", f"<title>All about tea</title>{menu}<p>{prose('tea', 8)}")
    write("site/draft.html", f"<meta name=robots content=noindex>{menu}<p>{prose('tea', 9)}")
    run = analyze(pages="site")
    assert related(run, "/tea/0.html") == ["/tea/1.html", "/tea/2.html"]
    assert related(run, "/draft.html") == []


def test_traffic_alone_does_not_make_a_page_related():
    run = analyze(walks(*[["/tea/0.html", "/sailing/0.html"]] * 20), samples.site())
    assert related(run, "/tea/0.html") == ["/tea/1.html", "/tea/2.html", "/tea/3.html"]


def test_without_text_visits_decide():
    run = analyze(walks(*[["/alpha", "/beta"], ["/gamma", "/delta"]] * 6))
    assert (related(run, "/beta"), related(run, "/gamma")) == (["/alpha"], ["/delta"])


def test_a_sidebar_that_lists_every_page_hides_none():
    urls = {f"/{subject}/{n}.html": prose(subject, n) for subject in samples.SUBJECTS for n in range(4)}
    sidebar = "".join(f'<a href="{url}">{url}</a>' for url in urls)
    for url, text in urls.items():
        write(f"site{url}", f"<nav>{sidebar}</nav><p>{text}")
    assert related(analyze(pages="site"), "/tea/0.html") == ["/tea/1.html", "/tea/2.html", "/tea/3.html"]
