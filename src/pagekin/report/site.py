"""The report on a site: `report.html`."""

from typing import TYPE_CHECKING

from pagekin.report import document, privacy
from pagekin.report.contents import contents

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

PREVIEW_ROWS = 20  # of topics and of fixes, where no script runs: about a screen of each


def render(run: "Run") -> str:
    """The whole report, as one HTML document that needs no network."""
    advice = privacy.public_advice(
        run.advice.unique("cause", maintain_order=True).head(PREVIEW_ROWS), run.pages
    )
    return document.render(
        "site.html",
        data=contents(run),
        topics=run.clusters.select("label", "pages").head(PREVIEW_ROWS).rows(),
        fixes=advice.select("source", "url", "reason").rows(),
    )
