"""Pages from folders, archives, tables and crawls, to text and links without the site's template."""

from pagekin.pages.kinds import looks_generated
from pagekin.pages.pipeline import Pages, documents, read_pages
from pagekin.pages.sources.documents import Notes
from pagekin.pages.template import Template

__all__ = ["Notes", "Pages", "Template", "documents", "looks_generated", "read_pages"]
