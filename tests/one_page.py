"""One file, read as a whole site."""

from samples import write

from pagekin.pages import read_pages


def page(content, name="a.html"):
    path = write(f"site/{name}")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    pages = read_pages("site")
    return pages.frame.row(0, named=True) | {"links": pages.links.select("url", "anchor", "template").rows()}
