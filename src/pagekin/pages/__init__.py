"""Pages from folders, archives, tables and crawls, to text and links without the site's template."""

from pagekin.pages.kinds import looks_generated
from pagekin.pages.model import Pages
from pagekin.pages.pipeline import read_pages
from pagekin.pages.sources.documents import Notes
from pagekin.pages.stream import documents
from pagekin.pages.template import Template

__all__ = ["Notes", "Pages", "Template", "documents", "looks_generated", "read_pages"]
