"""One story, of two people, a bot and an asset, as each log format tells it."""

from datetime import UTC, datetime
from urllib.parse import quote_plus

from samples import BROWSER

BOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
STORY = [
    (0, "192.0.2.1", "/a", "", "-", BROWSER),
    (1, "192.0.2.1", "/site.css", "", "https://example.org/a", BROWSER),
    (2, "2001:db8::7", "/c", "", "-", BROWSER),
    (3, "192.0.2.1", "/caf%C3%A9", "id=7&token=x", "https://example.org/a", BROWSER),
    (4, "192.0.2.9", "/d", "", "-", BOT),
]
VIEWS = [(0, 0, "/a"), (0, 3, "/caf%C3%A9?id=7"), (1, 2, "/c")]
START = datetime(2026, 6, 1, 10, tzinfo=UTC)

COMMON = '{ip} - - [01/Jun/2026:12:0{m}:00 +0200] "GET {url} HTTP/1.1" 200 9'
COMBINED = COMMON + ' "{ref}" "{agent}"'
ISO = "2026-06-01T10:0{m}:00"
BALANCER = (
    ISO
    + '.000000Z lb {ip}:2817 10.0.0.1:80 0.1 0.1 0.0 200 200 2 9 "GET https://example.org:443{url} HTTP/2.0"'
)
PROXIED = COMBINED.replace("{ip}", "10.0.0.9")
RECOGNISED = {
    "combined": COMBINED,
    "forwarded last": PROXIED + ' "{ip}, 10.0.0.8"',
    "forwarded labelled": PROXIED + ' rt=0.1 xff="{ip}"',
    "forwarded first": COMBINED.replace("{ip}", "{ip}, 10.0.0.8"),
    "backend last": COMBINED + ' "10.0.0.{m}:8080"',
    "virtual host": "example.org:443 " + COMBINED,
    "user with a space": COMBINED.replace("- -", "- ada l"),
    "Traefik": COMBINED + ' 7 "web@file" "http://10.0.0.{m}:80" 2ms',
    "ALB": "h2 " + BALANCER + ' "{agent}" - - arn "Root=1" "example.org"',
    "ELB": BALANCER + ' "{agent}" - -',
    "S3": "ab"
    * 32
    + ' bucket [01/Jun/2026:10:0{m}:00 +0000] {ip} - 3E WEBSITE.GET.OBJECT k "GET {url} HTTP/1.1"'
    ' 200 - 9 9 1 1 "{ref}" "{agent}" -',
    "HAProxy": "Jun  1 10:00:00 lb haproxy[7]: {ip}:55008 [01/Jun/2026:10:0{m}:00.000] web~ b/s 0/0/0/7/7"
    ' 200 9 - - ---- 5/4/0/1/0 0/0 {{example.org|{ref}|{agent}}} {{text/html}} "GET {url} HTTP/1.1"',
    "CloudFront": "2026-06-01\t10:0{m}:00\tFRA2\t9\t{ip}\tGET\td1.cloudfront.net\t{twice}\t200\t{ref}"
    "\t{escaped}\t{query}\t-\tHit\tid\texample.org\thttps\t2\t0.1\t-",
    "IIS": "2026-06-01 10:0{m}:00 GET {path} {query} {ip} {plus} {ref} 200 0",
    "IIS quoted": '2026-06-01 10:0{m}:00 GET {path} "{query}" "{ip}" "{agent}" "{ref}" 200 "a b"',
    "nginx JSON": '{{"time_iso8601":"2026-06-01T05:0{m}:00-05:00","remote_addr":"10.0.0.9","status":"200",'
    '"http_x_forwarded_for":"{ip}","request":"GET {url} HTTP/1.1","http_user_agent":"{agent}"}}',
    "Caddy": '{{"ts":{epoch}.0,"request":{{"remote_ip":"10.0.0.9","client_ip":"{ip}","method":"GET",'
    '"uri":"{go}","headers":{{"User-Agent":["{agent}"],"Content-Type":["application/json"]}}}},'
    '"user_id":"","status":200}}',
    "Traefik JSON": '{{"ClientHost":"{ip}","DownstreamStatus":200,"RequestHost":"example.org",'
    '"RequestPath":"{go}","ServiceURL":{{"Host":"backend{m}:80"}},"StartUTC":"'
    + ISO
    + '.0Z","request_User-Agent":"{agent}"}}',
    "Caddy console": "2026/06/01 10:0{m}:00.000\t\x1b[34mINFO\x1b[0m\thttp.log.access\thandled request"
    '\t{{"request": '
    '{{"client_ip": "{ip}", "uri": "{url}", "headers": {{"User-Agent": ["{agent}"]}}}}, "status": 200}}',
    "Envoy": "["
    + ISO
    + '.000Z] "GET {url} HTTP/2" 200 - 0 9 3 2 "{ip}" "{agent}" "i" "example.org" "10.0.0.1:80"',
    "Istio": "[" + ISO + '.000Z] "GET {url} HTTP/2" 200 - via_upstream - "-" 0 9 3 2 "-" "{agent}" "i" '
    '"example.org" "10.0.0.1:80" outbound|80||web 10.0.0.2:1 10.0.0.2:80 {ip}:2817 - default',
    "Azure Front Door": '{{"time":"' + ISO + 'Z","properties":{{"requestUri":"https://example.org:443{url}",'
    '"originUrl":"https://o/{m}","socketIp":"10.0.0.1","clientIp":"{ip}",'
    '"userAgent":"{agent}","httpStatusCode":"200"}}}}',
    "ECS": '{{"@timestamp":"' + ISO + 'Z","host":{{"ip":["10.0.0.{m}"]}},"server":{{"ip":"10.0.0.1"}},'
    '"log":{{"file":{{"path":"/var/log"}}}},"source":{{"ip":"{ip}"}},"url":{{"path":"{path}","query":"{query}"}},'
    '"user_agent":{{"name":"x","original":"{agent}"}},"http":{{"response":{{"status_code":200}}}}}}',
    "dotted keys": '{{"time":{epoch},"server.ip":"10.0.0.{m}","upstream.status":502,"client.address":"{ip}",'
    '"url.full":"https://example.org{url}","user_agent.original":"{agent}",'
    '"http.response.status_code":200}}',
    "pino": '{{"time":{epoch}000,"req":{{"query":{{"url":"/x"}},"url":"{url}","remoteAddress":"{ip}",'
    '"headers":{{"user-agent":"{agent}","content-type":"image/png"}}}},"res":{{"statusCode":200}}}}',
    "CloudFront JSON": '{{"date":"2026-06-01","time":"10:0{m}:00","x-edge-location":"FRA2","c-ip":"{ip}",'
    '"cs-uri-stem":"{twice}","cs-uri-query":"{query}","sc-status":"200","cs(User-Agent)":"{escaped}"}}',
    "Akamai": '{{"reqTimeSec":"{epoch}.000","cliIP":"{ip}","statusCode":"200","reqHost":"example.org",'
    '"reqMethod":"GET","reqPath":"{bare}","queryStr":"{query}","UA":"{form}"}}',
    "Vercel": '{{"host":"build{m}.vercel.app","timestamp":{epoch}999,"path":"/[slug]","type":"stdout",'
    '"proxy":{{"timestamp":{epoch}000,"method":"GET","host":"example.org","path":"{url}",'
    '"userAgent":["{agent}"],"statusCode":200,"clientIp":"{ip}"}}}}',
    "Azure Application Gateway": '{{"timeStamp":"' + ISO + 'Z","properties":{{"clientIP":"{ip}",'
    '"originalRequestUriWithArgs":"{url}","requestUri":"{path}","userAgent":"{agent}","httpStatus":200,'
    '"originalHost":"example.org","host":"backend{m}.example.net"}}}}',
    "Cloudflare": '{{"ClientIP":"{ip}","ClientRequestMethod":"GET","ClientRequestURI":"{url}",'
    '"ClientRequestUserAgent":"{agent}","EdgeResponseStatus":200,"EdgeStartTimestamp":{epoch}000000000}}',
}
IIS = (
    "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) "
    "sc-status sc-substatus"
)
NGINX = """# the site's format
log_format  main  '$remote_addr|$time_iso8601|$request_method $scheme://$host$request_uri|'  # it's 'who'
    '$status|$upstream_addr|"${http_user_agent}" $request_time';"""
GIVEN = {
    NGINX: "{ip}|" + ISO + '+00:00|GET https://example.org{url}|200|a:1, b:2|"{agent}" 0.1',
    '$remote_addr [$time_local] $status $request "$http_user_agent" "$http_referer"': (
        '{ip} [01/Jun/2026:10:0{m}:00 +0000] 200 GET {url} HTTP/1.1 "{agent}" "{ref}"'
    ),
    r'LogFormat "%h %l %u %t \"%r\" %>s %b \"%{User-Agent}i\" \"%{Referer}i\"" swapped': (
        COMMON + ' "{agent}" "{ref}"'
    ),
    r'"%{%d.%m.%Y}t\t%{%H:%M:%S}t\t%{X-Forwarded-For}i\t%m\t%U%q\t%s\t%D\t%{User-agent}i"': (
        "01.06.2026\t10:0{m}:00\t{ip}, 10.0.0.1\tGET\t{url}\t200\t77\t{agent}"
    ),
    '%a %{sec}t.%{msec_frac}t 100%% "%r" %400,501{Cookie}i %>s "%{User-Agent}i"': (
        '{ip} {epoch}.000 100% "GET {url} HTTP/1.1" - 200 "{agent}"'
    ),
    """log_format j escape=json '{"t":"$msec","who":"$remote_addr","u":"$uri$is_args$args",'
    '"s":$status,"a":"$http_user_agent"}';""": (
        '{{"t":"{epoch}.000","who":"{ip}","u":"{url}","s":200,"a":"{agent}"}}'
    ),
}


def told(template):
    lines = []
    for m, ip, path, query, ref, agent in STORY:
        url = f"{path}?{query}" if query else path
        spellings = {"plus": agent.replace(" ", "+"), "escaped": agent.replace(" ", "%20")}
        spellings |= {"twice": path.replace("%", "%25"), "go": url.replace("&", "\\u0026")}
        spellings |= {"bare": path[1:], "form": quote_plus(agent)}
        values = {
            "m": m,
            "ip": ip,
            "path": path,
            "query": query or "-",
            "url": url,
            "ref": ref,
            "agent": agent,
        }
        lines.append(template.format(**values, **spellings, epoch=int(START.timestamp()) + 60 * m))
    return lines
