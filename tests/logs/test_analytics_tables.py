import json
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from samples import line, pagekin, write

from pagekin.errors import PagekinError
from pagekin.logs import read_logs
from pagekin.logs.parse.times import parse_times
from pagekin.settings import Settings

MOMENT = datetime(2025, 3, 14, 21, 5, tzinfo=UTC)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_output_is_an_input(suffix):
    lines = [line(0, "/a?x=1", referrer="https://duckduckgo.com/"), line(0, "/a?x=2"), line(5, "/c", 2)]
    write("access.log", *lines, line(9, "/b?id=2", referrer="https://example.org/a"), line(9000, "/a"))
    pagekin("sessions", "access.log", "--out", f"views.{suffix}")
    first, again = read_logs("access.log"), read_logs(f"views.{suffix}")
    assert again.views.equals(first.views)
    assert again.urls.equals(first.urls)
    assert read_logs(first.table()).views.equals(first.views)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2025-03-14T21:05:00Z",
            "2025-03-14 21:05:00 UTC",
            "2025-03-14 16:05:00.000-05",
            "2025-03-14T21:05",
        ),
        *(
            "2025-03-15T02:35:00+0530",
            "2025/3/14 21:05",
            "14.03.2025 21:05",
            "14/3/25 21:05:00",
            "14-Mar-2025 21:05",
        ),
        *("March 14th, 2025 at 9:05 p.m.", "Fri, 14 Mar 2025 21:05:00 GMT", "14/Mar/2025:22:05:00 +0100"),
        *("2025-03-14 22:05:00 CET", "14/Mar/2025:13:05:00 PST", "3/14/2025 5:05 PM EDT", "14.3.2025 21.05"),
        *("Fri Mar 14 22:05:00 CET 2025", "2025-03-14 22:05:00 +0100 CET", "2025-03-14 22:05 Europe/Berlin"),
        *("Fri Mar 14 2025 22:05:00 GMT+0100 (Central European Standard Time)", "2025/03/14 21:05:00.000"),
        *(
            "1741986300",
            "1741986300000",
            "1741986300000000",
            "1.7419863e9",
            "202503142105",
            "45730,878472222",
        ),
    ],
)
def test_spellings_of_a_time(text):
    assert parse_times(pl.Series([text, "soon", None]), day_first=True).to_list() == [
        MOMENT.timestamp() * 1e6,
        None,
        None,
    ]


GA4 = [
    {
        "event_timestamp": f"{1741986300 + 60 * n}000000",
        "event_name": "page_view",
        "user_pseudo_id": "7.1",
        "event_params": [
            {"key": key, "value": {"int_value": None, "string_value": f"https://example.org/{path}"}}
            for key, path in [("link_url", "x"), ("page_location", page)]
        ],
    }
    for n, page in enumerate("ab")
]
TABLES = {
    "spreadsheet.csv": "\ufeffPage views;;\r\n;;\r\nUSER ID;Page Path;Timestamp\r\n"
    "7;/a;14.03.2025 21:05\r\n;;\r\n7;/b;14.03.2025 21:06\r\n",
    "american.csv": "Date,Time,Session,URL\n3/14/2025,9:05 PM,7,example.org/a\n"
    "3/14/2025,9:06 PM,7,example.org/b\n",
    "warehouse.csv": "event_date,event_timestamp,event_name,user_pseudo_id,page_location\n"
    "20250314,1741986300000000,page_view,1.2,https://example.org/a\n"
    "20250314,1741986310000000,scroll,1.2,https://example.org/a\n"
    "20250314,1741986360000000,page_view,1.2,https://example.org/b?email=x\n",
    "log.tsv": "ip\ttime\turl\n192.0.2.1\t1741986300\t/a\n192.0.2.1\t1741986301\t/a.css\n"
    "192.0.2.1\t1741986360\t/b\n",
    "dotted.jsonl": '{"user":7,"time":"14.03.2025 21:05","url":"/a"}\n'
    '{"user":7,"time":"14.03.2025 21:06","url":"/b"}',
    "umami.csv": "session_id,url_path,event_type,event_name,created_at\n7,/a,1,,2025-03-14 21:05:00\n"
    "7,/a,5,,2025-03-14 21:05:10\n7,/a,2,view,2025-03-14 21:05:20\n7,/b,1.0,,2025-03-14 21:06:00\n",
    "segment.jsonl": "\n".join(
        json.dumps({"anonymousId": "7", "type": kind, "timestamp": time, "context": {"page": {"path": path}}})
        for kind, time, path in [
            ("page", 1741986300, "/a"),
            ("identify", 1741986301, "/a"),
            ("page", 1741986360, "/b"),
        ]
    ),
    "posthog.csv": "*.event,*.distinct_id,*.timestamp,*.properties.$current_url\n"
    "$pageview,7,1741986300,/a\n$autocapture,7,1741986310,/a\n$pageview,7,1741986360,/b\n",
    "posthog-batch.csv": "event,distinct_id,timestamp,properties\n"
    '$pageview,7,1741986300,"{""$referrer"":""$direct"",""$current_url"":""https://example.org/a""}"\n'
    '$pageview,7,1741986360,"{""$current_url"":""https:\\/\\/example.org\\/b""}"\n',
    "snowplow.csv": "domain_userid,collector_tstamp,derived_tstamp,event,page_url\n"
    "7,1741986400,1741986300,page_view,/a\n7,1741986400,1741986360,page_view,/b\n",
    "amplitude.jsonl": "\n".join(
        json.dumps(
            {
                "device_id": "7",
                "event_type": "[Amplitude] Page Viewed",
                "event_time": time,
                "path": "/2/httpapi",
            }
            | {"event_properties": {"[Amplitude] Page Location": f"https://example.org/{page}"}}
        )
        for time, page in [(1741986300, "a"), (1741986360, "b")]
    ),
    "bigquery.jsonl": "\n".join(map(json.dumps, GA4)),
    "array.json": json.dumps(
        [{"visitor": 7, "time": 1741986300 + 60 * n, "url": f"/{p}"} for n, p in enumerate("ab")], indent=1
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(name):
    Path(name).write_bytes(TABLES[name].encode())
    expected = [(0, MOMENT, "/a"), (0, MOMENT.replace(minute=6), "/b")]
    assert read_logs(name).table().select("session", "time", "url").rows() == expected


def test_a_placeholder_is_no_visitor():
    write("views.csv", "user,session,time,url", "NULL,1,2025-03-14 21:05,/a", "NULL,2,2025-03-14 21:06,/b")
    assert read_logs("views.csv").summary["visitors"] == 2


@pytest.mark.parametrize("nobody", ["0", r"\N", "(not set)", "00000000-0000-0000-0000-000000000000"])
def test_people_who_are_not_logged_in_go_by_their_address(nobody):
    rows = (f"2025-03-14 21:0{n},{nobody},192.0.2.{n},/a" for n in range(4))
    assert read_logs(write("views.csv", "time,user_id,ip,url", *rows)).summary["visitors"] == 4


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_tables_in_memory(convert):
    frame = pl.DataFrame({"user": [7, 7], "time": [MOMENT, MOMENT.replace(minute=6)], "url": ["/a", "/b"]})
    for table in (frame, pl.DataFrame(GA4)):
        assert read_logs(convert(table)).table().select("time", "url").equals(frame.drop("user"))


def test_a_referrer_in_two_columns():
    rows = "7,1741986300,/a,/,google.com", "7,1741986310,/c,,", "7,1741986360,/b,/a,"
    table = read_logs(write("e.csv", "session,time,url,referrer_path,referrer_domain", *rows)).table()
    assert table.select("from_search", "referrer").rows() == [(True, None), (False, None), (False, "/a")]


def test_a_referrer_that_is_kept_for_a_whole_visit_names_no_click():
    firsts = ["https://www.google.com/", "$direct", "https://example.org/p9"]
    rows = (f"u{v},{1741986300 + 9 * n},/p{n},{firsts[v % 3]}" for v in range(9) for n in range(3))
    views = read_logs(write("events.csv", "distinct_id,timestamp,$current_url,$referrer", *rows)).views
    assert views["source"].to_list() == [None, 0, 1] * 9
    assert views["search"].sum() == 3


def test_an_ambiguous_date_is_not_guessed():
    write("views.csv", "visitor,time,url", "7,04/03/2025 10:00,/a")
    with pytest.raises(PagekinError, match=r"04/03/2025 10:00.* is ambiguous"):
        read_logs("views.csv")
    assert read_logs("views.csv", Settings(log_format="%{%m/%d/%Y %H:%M}t")).views["time"][0].month == 4
    write("views.csv", "visitor,time,url", "7,04/03/2025 10:00,/a", "7,13/03/2025 10:00,/a")
    assert read_logs("views.csv").views["time"][0].month == 3


def test_columns_can_be_named():
    write("views.csv", "wer,wann,seite", "7,2025-03-14 21:05,/a")
    with pytest.raises(PagekinError, match="--column url=NAME"):
        read_logs("views.csv")
    assert len(read_logs("views.csv", Settings(column=["visitor=wer", "time=wann", "url=Seite"])).views) == 1


def test_dates_without_times_cannot_make_sessions():
    with pytest.raises(PagekinError, match="time of day"):
        read_logs(write("views.csv", "visitor,date,url", "7,2025-03-14,/a"))
