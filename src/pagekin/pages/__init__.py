"""Pages from folders, archives, tables and crawls, to text and links without the site's template."""

from pagekin.pages.batches import Notes
from pagekin.pages.generated import looks_generated
from pagekin.pages.reading import Pages, documents, read_pages
from pagekin.pages.template import Template

__all__ = ["Notes", "Pages", "Template", "documents", "looks_generated", "read_pages"]
