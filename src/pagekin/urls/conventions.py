"""What names in URLs mean by convention: query parameters, file suffixes, hosts and editions.

Patterns are plain strings in the syntax that Python's `re` and Polars share.
"""

# Query parameters that usually say which page is meant. Any other may carry personal data.
PAGE_PARAMS = frozenset(
    {"id", "p", "page", "paged", "page_id", "pageid", "curid", "route", "lang"}
    | {"cat", "catid", "category", "category_id", "categoryid", "tag", "topic", "topic_id"}
    | {"product", "product_id", "productid", "products_id", "id_product", "id_category", "item_id", "itemid"}
    | {"article", "article_id", "articleid", "post", "post_id", "postid", "news_id", "newsid"}
)
# These name pages under the scripts of MediaWiki, Joomla, phpBB and vBulletin, but not elsewhere.
SCRIPT_PARAMS = frozenset({"title", "option", "view", "t", "f"})
SCRIPTS = ("/index.php", "/viewtopic.php", "/viewforum.php", "/showthread.php", "/forumdisplay.php")
# Searched in a parameter's name: it tracks a campaign, holds a session or carries a search.
TRACKING_PARAM = (
    r"(?i:^(?:utm|mtm|pk|mc|ga|gad|hs)_|^_|clid$|braid$|srsltid|sess|token|^(?:sid|q|s|query|search|ref)$)"
)
# The same, or it sorts, filters, acts or may be personal. Such a parameter is not learned from links.
NON_PAGE_PARAM = (
    rf"{TRACKING_PARAM}|(?i:nonce|secret|passw|auth(?:$|[^o]|o[^r])|mail(?:$|[^i])|phone|mobile|address"
    r"|redirect|return|search|keyword|filter|sort|order|share|reply|cart|basket|user|(?:first|last|full)_?name"
    r"|^(?:to|term|key|code|sig|signature|hash|state|tel|name|referr?er|source|src|from|via|next|url|campaign"
    r"|medium|action|do|dir|view|format|print|amp|highlight|limit|per_page|v|ver|t|ts|subject|message)$)"
)
# Of those, the ones that some sites do name their pages by.
AMBIGUOUS_PARAMS = frozenset(
    {"q", "s", "name", "code", "term", "view", "action", "do", "dir", "v", "t", "subject", "state"}
)

# Suffixes of files that are not pages, as alternatives without the dot.
IMAGE_SUFFIXES = "png|jpe?g|gif|webp|avif|svgz?|ico|bmp|xbm|tiff?|heic|jxl|cur"
ASSET_SUFFIXES = (
    rf"{IMAGE_SUFFIXES}|css|[cm]?js|(?:css|js)\.map|wasm|json|webmanifest|woff2?|ttf|otf|eot|swf|axd"
    "|xml|xsl|rss|atom|rdf|ics"
    "|mp[34g]|mpeg|m4[avs]|m3u8|mpd|ts|webm|og[gva]|opus|wav|flac|aac|mov|avi|wmv|flv|mkv|vtt|srt"
    "|pdf|epub|docx?|xlsx?|pptx?|od[tsp]|rtf|ps|csv|tsv|log|ipynb|parquet"
    "|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|jar|war|whl|gem|deb|rpm|apk|exe|msi|dmg|pkg|iso|bin|asc|sig|torrent"
)
# Files that a server gives for their folder.
INDEX_FILES = frozenset(
    {"index", "default.htm", "default.asp", "default.aspx"}
    | {f"index.{suffix}" for suffix in ("html", "htm", "shtml", "xhtml", "php", "jsp", "asp", "aspx", "cfm")}
)

# A scheme, if any, and the authority after it.
ORIGIN = r"^(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*"
# "example.org/guide", as people type it, but not "index.php/guide" or "v1.2/guide". The group is the host.
# Past two letters the common top-level domains are named, as others look like file suffixes.
BARE_HOST = (
    r"^((?:[a-z0-9-]+\.)+(?:[a-ik-ln-z][a-z]|j[a-rt-z]|m[a-ce-z]"
    r"|com|org|net|edu|gov|mil|int|info|biz|app|dev|blog|shop|store|site|tech|xyz|online|wiki|news|cloud"
    r"|example|test|local|internal)(?::\d+)?)/"
)

# Path segments that may name an edition of a page: ISO 639-1 codes and the country codes used for them,
# release numbers and branch names, and twins for phones and printers.
_LANGUAGE_CODES = (
    "af|am|ar|az|be|bg|bn|bs|ca|cn|cs|cy|cz|da|de|dk|el|en|eo|es|et|eu|fa|fi|fr|ga|gl|gu|he|hi|hr|hu|hy|id"
    "|is|it|ja|jp|ka|kk|km|kn|ko|kr|lt|lv|mk|ml|mn|mr|ms|my|nb|ne|nl|nn|no|pa|pl|pt|ro|ru|se|si|sk|sl|sq|sr"
    "|sv|sw|ta|te|th|tl|tr|tw|ua|uk|ur|uz|vi|zh"
)
LANGUAGE = rf"(?i:(?:{_LANGUAGE_CODES})(?:[-_](?:[a-z]{{2}}|han[st]|419))?)"
VERSION = (
    r"(?:v?\d+(?:\.(?:\d+|x))+(?:[-.]?(?:a|b|rc|beta|dev)\d*)?|v\d+"
    r"|latest|stable|current|dev|devel|next|master|main|trunk|nightly)"
)
TWIN = r"(?:m|mobile|amp|print)"

# Keys that site generators give to lists and sources: the only evidence where a page was not supplied.
GENERATED_KEY = "(?i)" + "|".join(
    [
        r"/_(sources|modules|static|downloads)/",
        r"/(genindex(-[^/]*)?|py-modindex|bookindex|index-all|allclasses[^/]*|site-?map|404)(\?|$)",
        r"/search(\.\w+)?(\?|$)",
        r"/(tags?|tagged|categories)(/[^/]*)?(\?|$)",
        r"[?&](tag|cat)=",
        r"/archives?$",
        r"/page/\d+$",
        r"^[^/]*(/(blog|news|posts|archives?))?/(19|20)\d\d(/[01]\d(/[0-3]\d)?)?$",
    ]
)
