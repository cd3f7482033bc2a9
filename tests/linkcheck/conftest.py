import pytest
from samples import write

from pagekin import Settings, check_site


@pytest.fixture
def dead():
    """Write a home page with some markup, and give the dead targets that a check finds."""

    def check(markup, source="site", **settings):
        write("site/index.html", f"<title>Home</title><p>Welcome to the site of our club.</p>{markup}")
        faults = check_site(source, Settings(**settings)).faults
        return sorted(faults.filter(faults["kind"].str.starts_with("broken"))["url"])

    return check
