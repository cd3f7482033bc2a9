import polars as pl
import pytest

from pagekin.urls.private import holds_secret, is_account_page


def holds(expression, text):
    return pl.DataFrame({"url": [text]}).select(expression(pl.col("url"))).item()


@pytest.mark.parametrize(
    "url",
    [
        "/account/jane.doe@example.com/orders",
        "/u/jane%40example.co.uk",
        "/share/9f8e7d6c5b4a",
        "/d/123e4567-e89b-12d3-a456-426614174000",
        "/s/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
        "/reset/k3v9q7w2m8z1x4",
        "/invite/Zx8-qP3_Lm9aT2vK",
        "/view?id=eyJhbGciOiJIUzI1NiJ9.e30",
    ],
)
def test_tokens_and_addresses_are_secrets(url):
    assert holds(holds_secret, url)


@pytest.mark.parametrize(
    "url",
    [
        "/",
        "/@ada/notes",
        "/docs/react@18.2.0/hooks",
        "/api/AbstractQueuedSynchronizer.ConditionObject.html",
        "/2024/05/17/python-3-12-2-released",
        "/shop/samsung-ue55nu7100uxru",
        "/browse/%D9%85%D8%A7%D8%B4%DB%8C%D9%86-%D8%B8%D8%B1%D9%81",
        "/shuttle/missions/sts-71/images/KSC-95EC-0423.txt",
        "/book/9780141439518",
    ],
)
def test_ordinary_urls_are_not(url):
    assert not holds(holds_secret, url)


@pytest.mark.parametrize(
    ("key", "wanted"),
    [
        *(
            (key, True)
            for key in ("/wp-login.php", "/user/login", "example.org/de/konto/1", "/admin/x", "/.env")
        ),
        *((key, False) for key in ("/docs/admin/users", "/blog/login-tips", "/cartoons", "/mythology/zeus")),
    ],
)
def test_account_pages(key, wanted):
    assert holds(is_account_page, key) == wanted
