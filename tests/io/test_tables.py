import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import write

from pagekin.errors import PagekinError
from pagekin.io import tables
from pagekin.io.tables import read_batches, read_table, write_table

FIELDS = {"url": ["address"], "label": ["class"]}
ROWS = [("/köln", "Food, drink"), ("/b", None), ("/c", '5" disk')]
CLEAN = 'url,label\n/köln,"Food, drink"\n/b,\n/c,"5"" disk"\n'
NAMES = ["t.csv", "t.tsv", "t.jsonl", "t.parquet", "t.csv.gz", "t.jsonl.xz", "t.jsonl.zst", "t.csv.bz2"]


def read(path, **options):
    return read_table(path, FIELDS, ["url", "label"], **options).rows()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        f"```csv\n{CLEAN}```".replace(", ", ",\xa0").encode(),
        'URL;Class\n/köln;Food, drink\n;\n/b\n\n/c;5" disk;;'.encode(),
        'Label\tNote\t Address \nFood, drink\tx\t/köln \n\t\t/b\n5" disk\t\t/c\n'.encode("utf-16"),
        f"Labels for the site, May\n,\n{CLEAN}url,label\n".encode(),
        'sep=,\nurl, label\n/köln, "Food, drink"\n/b, \n/c, 5" disk'.encode(),
        "\r\n\r\n".join(json.dumps({"URL": url, "Label": label}) for url, label in ROWS).encode("utf-16"),
        json.dumps([{"url": url, "label": label} for url, label in ROWS], indent=2).encode("utf-8-sig"),
    ],
)
def test_tables_as_people_save_them(saved):
    Path("labels.txt").write_bytes(saved)
    assert read("labels.txt") == ROWS


@pytest.mark.parametrize("name", [*NAMES, "memory://tables/t.csv", "memory://tables/t.parquet"])
@pytest.mark.parametrize("form", [lambda f: f, pl.DataFrame.lazy, lambda f: f.iter_slices(2)])
def test_what_is_written_reads_back(name, form):
    labels = ["=1+1", "'=1", "'tis", "-5", "@me", "two\nlines", 'a "b", c', "007", None]
    frame = pl.DataFrame({"url": [f"/{i}" for i in range(len(labels))], "label": labels})
    write_table(form(frame), name)
    assert read(name) == frame.rows()


def test_csv_is_safe_and_flat():
    time = datetime(2026, 6, 1, tzinfo=UTC)
    row = {"a": "=cmd()", "b": ["+x", "y"], "c": [{"topic": "tea", "weight": 0.5}], "d": -1, "e": time}
    write_table(pl.DataFrame([row]), "t.csv")
    assert (
        Path("t.csv").read_text("utf-8-sig").splitlines()[1]
        == "'=cmd(),'+x | y,tea: 0.5,-1,2026-06-01T00:00:00Z"
    )


@pytest.mark.parametrize("name", NAMES[:4])
def test_lists_and_numbers(name):
    write_table(pl.DataFrame({"history": [["/a", "/b"], ["/c"]], "id": [1, 2]}), name)
    table = read_table(name, {"history": [], "id": [], "absent": []}, lists=["history"])
    assert table.rows() == [(["/a", "/b"], "1", None), (["/c"], "2", None)]


@pytest.mark.parametrize("name", NAMES[:4])
def test_batches_are_bounded_and_in_order(name, monkeypatch):
    monkeypatch.setattr(tables.csv, "BATCH_BYTES", 500)
    monkeypatch.setattr(tables.formats, "BATCH_BYTES", 500)
    monkeypatch.setattr(tables.read, "BATCH_ROWS", 20)
    frame = pl.DataFrame({"url": [f"/{i}" for i in range(200)], "label": ['one\n"two",\nthree'] * 200})
    write_table(frame, name)
    batches = list(read_batches(name, FIELDS))
    assert len(batches) > 4 and pl.concat(batches).equals(frame)


def test_a_table_that_turns_irregular(monkeypatch):
    monkeypatch.setattr(tables.formats, "BATCH_BYTES", 100)
    lines = ["url,label", *['/a,"b\nc"'] * 80, '/d,5" disk', *["/e,f"] * 80]
    assert read(write("t.csv", *lines)) == [("/a", "b\nc")] * 80 + [("/d", '5" disk')] + [("/e", "f")] * 80
    with pytest.raises(PagekinError, match="line 243"):
        read(write("t.csv", *lines, "/g,h,i"))


def test_json_keys_that_come_late_and_half_an_emoji():
    lines = [json.dumps({"url": "x" * 999})] * 300 + ['{"url": "/a\\ud83d", "label": 7}']
    url, label = read_table(write("t.jsonl", *lines), FIELDS).row(-1)
    assert url.startswith("/a") and label == "7"


def test_a_column_chosen_by_the_user():
    assert read(write("t.csv", "url,label,Page path", "x,y,/a"), columns=["url=page_path"]) == [("/a", "y")]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"page,kind\n/a,b\n", "no 'url' column. Its columns are: 'page', 'kind'"),
        (b"", "no 'url' column"),
        (b"url,label\n/a,b\n/c,Food, drink\n", "line 3: it has 3 cells"),
        (b'url,label\n/a,b\n/c,"open\n/d,e\n', "line 3"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (b'{"url": "/a", "label": "b"}\n' * 20_000 + b'{"url": "/k\xf6ln"}', "not UTF-8"),
        (b'{"url": "/a", "label": "b"}\n{"url": "/c", "lab', "line 2 is not JSON"),
        (b'{"url": "/a", "label": "b"}\n[1]', "line 2 is not an object"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 cut off", "Cannot read"),
    ],
)
def test_a_bad_table_names_the_cause(saved, message):
    Path("t").write_bytes(saved)
    with pytest.raises(PagekinError, match=message):
        read("t")


def test_missing_and_cut_off_files():
    Path("t.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    for name, message in (("t.csv.gz", "whole"), ("none.csv", "does not exist")):
        with pytest.raises(PagekinError, match=message):
            read(name)


@pytest.mark.parametrize("name", NAMES[:4])
def test_a_failed_write_leaves_the_last_file(name):
    def batches():
        yield pl.DataFrame({"url": ["/a"]})
        raise PagekinError("stop")

    write(name, "old")
    with pytest.raises(PagekinError, match="stop"):
        write_table(batches(), name)
    assert [path.name for path in Path().iterdir()] == [name] and Path(name).read_text() == "old\n"


def test_pandas_and_arrow_tables_read_as_polars_does():
    cells = {"url": ["/a", "/b"], "text": ["tea", None]}
    indexed = pd.DataFrame(cells).set_index("url")
    mixed = pd.DataFrame({"url": ["/a", "/b"], "text": ["tea", float("nan")], "other": [1, "x"]})
    for table in indexed, mixed, pa.table(cells), pl.LazyFrame(cells):
        assert read_table(table, {"url": (), "text": ()}).to_dict(as_series=False) == cells
    with pytest.raises(PagekinError, match="not int"):
        read_table(7, {"url": ()})


def test_a_json_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tables.formats, "BATCH_BYTES", 60)
    monkeypatch.setattr(tables.formats, "MAX_ROW_BYTES", 100)
    with pytest.raises(PagekinError, match="has a line of over"):
        read_table(write("long.jsonl", json.dumps({"url": "x" * 120})), {"url": ()})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["table.parquet", "table.csv", "table.jsonl"])
def test_a_full_disk_is_named(monkeypatch, name):
    monkeypatch.setattr("secrets.token_hex", lambda _: "x")
    Path(f".{name}.x.partial").symlink_to("/dev/full")
    with pytest.raises(PagekinError, match=f"Cannot write {name}.*No space left"):
        write_table(pl.DataFrame({"number": range(100_000)}), name)
    assert not list(Path().iterdir())


def test_a_json_key_that_is_no_text_is_passed_over():
    Path("a.jsonl").write_text('{"url\\ud800": "/a", "label": "tea"}\n', encoding="utf-8")
    assert read_table("a.jsonl", FIELDS, ["label"])["label"].to_list() == ["tea"]
