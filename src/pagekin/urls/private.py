"""URLs that look private: they hold a token or an e-mail address, or lie in an account area."""

import polars as pl

_EMAIL = r"[\w.+-](?:@|%40)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b"
# Random text changes between digits and cases at 0.4 to 0.45 of its places; CamelCase and model numbers
# at about 0.2.
_TOKEN_CHANGES, _TOKEN_RATE = 5, 0.28
_CHANGES = ("[a-z][A-Z]", "[A-Za-z][0-9]", "[0-9][A-Za-z]")

# Words count only against pages that were not supplied, of which nothing else is known.
_SIGN_IN = (
    r"(?:wp-|user[-_]?)?(?:(?:log|sign)[-_]?(?:in|on|out|off|up)|register|anmeld\w+|connexion|inloggen|acceso)"
    r"|(?:reset|forgot|lost|change)[-_]?password|password[-_]?\w*|unsubscribe|xmlrpc|wp-[\w-]+|admin-\w+"
    r"|cart|basket|checkout|warenkorb|panier|carrito"
)
_BACK_OFFICE = (
    r"(?:wp-)?admin(?:istrator)?|backend|back-?office|dashboard|staff|internal|private|auth|oauth2?|sso"
    r"|(?:my|mein|mon|mi)?[-_]?(?:accounts?|konto|compte|cuenta|orders|profile|settings)|my|me|wp-json|\.\w+"
)
_LANGUAGE = r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?"
_ACCOUNT_PAGE = (
    rf"(?i)/(?:{_SIGN_IN})(?:\.\w+)?/?(?:\?|$)|[?&]route=(?:account|checkout)"
    rf"|^[^/]*{_LANGUAGE}/(?:{_SIGN_IN}|{_BACK_OFFICE})(?:\.\w+)?(?:[/?]|$)"
)
_ACCOUNT_AREA = rf"(?i)/(?:{_SIGN_IN}|{_BACK_OFFICE})(?:[/?]|$)"


def holds_secret(urls: pl.Expr) -> pl.Expr:
    """Whether each URL holds an e-mail address or what looks like a token."""
    return urls.map_batches(_holds_secret, pl.Boolean, is_elementwise=True)


def _holds_secret(urls: pl.Series) -> pl.Series:
    plain = urls.str.replace_all(r"%[0-9A-Fa-f]{2}", " ")
    runs = pl.concat(
        plain.str.extract_all(pattern).to_frame("run").with_row_index().explode("run").drop_nulls()
        for pattern in (r"[A-Za-z0-9]{12,}", r"[A-Za-z0-9_-]{16,}")
    )
    run = pl.col("run")
    changes = pl.sum_horizontal(run.str.count_matches(pair).alias(pair) for pair in _CHANGES)
    is_random = changes >= pl.max_horizontal(_TOKEN_CHANGES, _TOKEN_RATE * run.str.len_bytes())
    is_hex = run.str.contains(r"^(?:[0-9a-f]+|[0-9A-F]+)$") & run.str.contains(
        "[a-fA-F].*[0-9]|[0-9].*[a-fA-F]"
    )
    is_known = run.str.contains(r"^eyJ|^\d{16,}$|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
    tokens = runs.filter(is_random | is_hex | is_known)["index"]
    return urls.str.contains(_EMAIL).fill_null(False).scatter(tokens, True)


def is_account_page(keys: pl.Expr) -> pl.Expr:
    """Whether each key is a sign-in or checkout page, or lies under a top folder such as /account/."""
    return keys.str.contains(_ACCOUNT_PAGE)


def in_account_area(keys: pl.Expr) -> pl.Expr:
    """Whether any folder of each key is named like one. It may be a manual, such as /docs/admin/."""
    return keys.str.contains(_ACCOUNT_AREA)


def may_be_private(urls: pl.Expr, keys: pl.Expr) -> pl.Expr:
    """Any of the three signs. This is the test for pages of which nothing shows that they are public."""
    return holds_secret(urls) | is_account_page(keys) | in_account_area(keys)
