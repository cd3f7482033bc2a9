import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.pages.parse.body import read_bodies
from pagekin.pages.parse.elements import serialized
from pagekin.pages.parse.tree import parse_tree

SENTENCE = "How long the leaves should steep, and in what water, comes"


def read(*pages):
    return read_bodies([serialized(parse_tree(page.encode(), "text/html")) for page in pages])


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One\n  <b>tw</b>o&nbsp;three</p>four<br>five<li>six", "One two three\nfour\nfive\nsix"),
        (
            "<script>a</script><style>b</style><noscript>c</noscript><!-- d --><svg><text>e</text></svg>own",
            "own",
        ),
        ("<header>a</header><nav>b</nav><p>own</p><aside>c</aside><footer>d</footer>", "own"),
        ("<div>a</div><main><nav>b</nav><p>own</p><aside>note</aside></main>", "own\nnote"),
        ("<main></main><p>own", "own"),
        ("<article><header>By Ada</header>own</article>", "By Ada\nown"),
        ('<div class="x sidebar"><a href=/b>b</a></div><div role=navigation>c</div>own', "own"),
        ('<div class="sidebar"><a href=/b>b</a><h1>own</h1></div>', "b\nown"),
        ('<div id="menu">Soup of the day, with bread</div>', "Soup of the day, with bread"),
        ('<h2>Own<a href="#own">¶</a></h2><button>Copy</button>', "Own"),
        ("<TABLE><TR><TD>a<TD>b</TD><td>c</td></TABLE>d<P\nid=x>e<br/>f", "a\nb\nc\nd\ne\nf"),
        ("<span title='a>b'>o</span><b class=\"x>y\">w</b><i>n</i> 1 <i", "own 1"),
        ("<table><tr><td>a<tr><td>b <<i>c@example.org</i>>", "a\nb <c@example.org>"),
        ("<p>own<ul data-pagekin-ignore><li><a href=/b>related</a></ul>", "own"),
        ("<p>a\x02b <a href=/b>c</a>", "ab c"),
        ("<xmp>a <b> c</xmp><p>own &amp;lt; <!-- <p> --><script>'</p><p>'</script>d", "a <b> c\nown &lt; d"),
        ("<ul><li><a accesskey=p href=a>Zurück</a><li><a accesskey=n href=b>Weiter</a></ul>own", "own"),
        ("<p>Next: <a rel=next href=b>Cups and saucers</a></p>own", "own"),
        ("<p>Languages: <a rel=alternate href=fr>fr</a></p>own", "own"),
        (f"<p>{SENTENCE} <a rel=next href=b>next</a>", f"{SENTENCE} next"),
        ('<div class="docnav"><a href=a>Prev</a></div><div class="with-sidebar">own</div>', "own"),
    ],
)
def test_main_text(html, text):
    assert "\n".join(read(html).blocks["text"]) == text


def test_prose_is_running_text_with_its_links_and_code_marked():
    blocks = read(
        "<h1>Tea</h1><p>Call <code>brew</code> on <a href=#x>green <b>leaves</b></a>.<pre>brew()</pre>"
        "<dl><dt>Term<dd>Meaning</dl><div class=fragment><div>int x;</div></div>"
        "<a href=card><div>A card</div></a><div class=category-code>A post</div>"
    ).blocks
    assert blocks["prose"].drop_nulls().to_list() == [
        "Call \x04brew\x05 on \x02green leaves\x03.",
        "Meaning",
        "A post",
    ]
    assert blocks.filter("listing")["text"].to_list() == ["brew()", "int x;"]


@pytest.mark.parametrize(
    ("html", "heading"),
    [
        ("<div id=s><h2 id=own>Tea<br>cups</h2></div>", (2, "own", "Tea cups")),
        ("<section id=s><span id=label></span><h3>Tea<a href=#s>¶</a></h3></section>", (3, "s", "Tea")),
        ("<div id=s>Text<a name=before></a><h4>Tea</h4></div>", (4, "before", "Tea")),
        ("<div id=empty></div><h1><a id=in></a>Tea</h1>", (1, "in", "Tea")),
        ("<div id=s>Text<h2>Tea</h2></div><nav><h2>Menu</h2></nav>", (2, None, "Tea")),
        ("<dl><dt>Plain<dt id=brew>brew()</dl>", (7, "brew", "brew()")),
    ],
)
def test_a_heading_has_the_id_of_its_section(html, heading):
    assert [tuple(one.values()) for one in read(html).pages["headings"][0]] == [heading]


@pytest.mark.parametrize(
    "trail",
    [
        "<nav aria-label=Breadcrumb><ol><li><a href=/>Home</a> »<li>Drinks<li class=aside>Edit</ol></nav>",
        "<div><a href=/>Home</a> &gt; <a href=/d>Drinks</a> &gt; </div>",
    ],
)
def test_breadcrumbs(trail):
    found = read(f"{trail}<p>own")
    assert found.pages["breadcrumbs"].to_list() == [["Home", "Drinks"]]
    assert found.blocks["text"].to_list() == ["own"]


TAGS = "a href=x|a href=#|div class=nav|main|nav|h1|table|td|svg|template|select|button"
TAGS += "|frameset|frame src=x|title|html|xmp|plaintext|style|script|b<|p a<b|code|a rel=next href=y|!--|?"
PIECES = [f"<{tag}>" for tag in TAGS.split("|")] + [f"</{tag.split()[0]}>" for tag in TAGS.split("|")]


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.sampled_from([*PIECES, "word", "¶", "\x02"]), max_size=30).map("".join))
def test_no_markup_changes_how_the_next_page_is_read(html):
    plain = "<nav><a href=m>menu</a></nav><h1 id=t>Tea</h1><p>Use <a href=c><code>cups</code></a>."
    found = read(html, plain)
    assert found.blocks.filter(page=1)["prose"].to_list() == [None, "Use \x02\x04cups\x05\x03."]
    assert found.links.filter(page=1).select("href", "menu").rows() == [("m", True), ("c", False)]
    for line in found.blocks["prose"].drop_nulls():
        assert line.count("\x02") == line.count("\x03") and line.count("\x04") == line.count("\x05")
