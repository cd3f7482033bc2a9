"""The report on a site: `report.html`."""

from typing import TYPE_CHECKING

from pagekin.report import document
from pagekin.report.contents import contents

if TYPE_CHECKING:
    from pagekin.analysis.run import Run


def render(run: "Run") -> str:
    """The whole report, as one HTML document that needs no network."""
    return document.render("site.html", data=contents(run))
