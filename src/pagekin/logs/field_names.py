"""The fields of a request, and what servers, CDNs and analytics exports call them.

One list serves JSON keys, W3C columns, nginx variables, Apache headers and the columns of tables.
Names are in order of preference. Their case and punctuation do not matter.
"""

from pagekin.io.tables.columns import choices, plain_name

# fmt: off
FIELDS: dict[str, tuple[str, ...]] = {
    "client": (
        "client_ip", "ClientHost", "c-ip", "remote_addr", "remote_ip", "ip", "ip_address", "client_address",
        "ClientAddr", "remote_address", "remote_host", "source_ip", "src_ip", "visit_ip", "cliIP",
        "source_address", "downstream_remote_address", "client",
    ),
    "forwarded": (
        "CF-Connecting-IP", "True-Client-IP", "Fastly-Client-IP", "X-Forwarded-For",
        "proxy_add_x_forwarded_for", "forwarded_for", "xff", "X-Real-IP", "proxy_protocol_addr", "forwarded",
    ),
    "time": (
        "EdgeStartTimestamp", "StartUTC", "time_iso8601", "time_local", "event_timestamp", "timestamp",
        "datetime", "event_time", "created_at", "viewed_at", "time", "ts", "msec", "start_time",
        "date_hour_minute", "Date + hour and minute", "derived_tstamp", "collector_tstamp", "server_time",
        "timestamp(ms)", "reqTimeSec", "started_at", "TimeGenerated", "TimeGenerated [UTC]",
    ),
    "date": ("date", "date-local", "day", "event_date"),
    "method": (
        "ClientRequestMethod", "request_method", "cs-method", "http_method", "reqMethod", "method", "verb",
    ),
    "url": (
        "ClientRequestURI", "originalRequestUriWithArgs", "url_original", "url_full", "http_target",
        "PathAndQuery", "x-envoy-original-path", "request_uri", "RequestPath", "page_location",
        "[Amplitude] Page Location", "page_url", "request_url", "url", "current_url",
        "properties.$current_url", "Page path + query string", "cs-uri-stem", "cs-uri", "uri",
        "ClientRequestPath", "page_path", "url_path", "path", "pathname", "page",
        "Page path and screen class", "document_uri",
    ),
    "bare_path": ("reqPath",),  # Akamai's, which lacks its first slash
    "query": ("cs-uri-query", "query_string", "args", "url_query", "queryStr", "query"),
    "request": ("request", "request_line"),  # as in "GET /page HTTP/1.1"
    "status": (
        "EdgeResponseStatus", "DownstreamStatus", "sc-status", "c-status", "status_code", "response_status",
        "http_status", "http_status_code", "response_code", "status", "response",
    ),
    "host": (
        "ClientRequestHost", "RequestHost", "x-host-header", "cs-host", "originalHost", "http_host", "vhost",
        "virtual_host", "host", "server_name", "hostname", "domain", "authority", "reqHost",
    ),
    "referrer": (
        "ClientRequestReferer", "Referer", "page_referrer", "referrer_url", "referer_url",
        "[Amplitude] Previous Page Location", "referrer", "properties.$referrer",
    ),
    "referrer_host": ("referrer_domain", "referring_domain", "referer_host", "refr_urlhost"),
    "referrer_path": ("referrer_path", "refr_urlpath"),
    "agent": ("ClientRequestUserAgent", "User-Agent", "user_agent_original", "raw_user_agent", "ua", "agent"),
    "type": (
        "EdgeResponseContentType", "sent_http_content_type", "sc-content-type", "downstream_Content-Type",
        "response_content_type", "rspContentType", "content_type", "type",
    ),
    "location": ("sent_http_location", "downstream_Location"),
    "purpose": ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"),
    "destination": ("Sec-Fetch-Dest",),
    "edge": ("x-edge-location",),  # marks CloudFront's logs
    # Analytics exports have these.
    "visitor": (
        "visitor", "visitor_id", "user_pseudo_id", "client_id", "anonymous_id", "distinct_id",
        "domain_userid", "idvisitor", "device_id", "user_id", "user",
    ),
    "session": ("session", "session_id", "ga_session_id", "visit_id", "idvisit", "visit"),
    "event": ("event_name", "event"),
    "event_type": ("event_type", "hit_type"),
    "event_params": ("event_params",),  # GA4's list of keys and values
    "properties": ("properties",),  # PostHog's, as JSON text
    "serial": ("view", "event_id", "hit_number", "uuid", "message_id", "id"),
    "search": ("from_search",),
}
# fmt: on
# A request has one field of each of these.
REQUIRED = (
    ("url", "request", "bare_path", "event_params", "properties"),
    ("time", "date"),
    ("visitor", "session", "client", "forwarded"),
)
# A request header is named with one of these before it.
HEADER_PREFIXES = ("http", "cs", "request")
HEADERS = ("forwarded", "referrer", "agent", "host", "purpose", "destination")


# A name that is listed as it stands is entered last, and so wins.
_RANKS = {
    prefix + plain_name(name): (field, rank)
    for prefix in (*HEADER_PREFIXES, "")
    for field, names in FIELDS.items()
    if not prefix or field in HEADERS
    for rank, name in enumerate(names)
}


def field_of(name: str) -> tuple[str, int] | None:
    """The field that `name` stands for, and its rank among that field's names: lower is better."""
    return _RANKS.get(plain_name(name))


def chosen(columns: tuple[str, ...]) -> dict[str, str]:
    """The user's --column choices, from name to field."""
    return {name: field for field, name in choices(columns).items() if field in FIELDS}
