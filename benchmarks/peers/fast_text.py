"""fastText's supervised mode on every core, with the preprocessing of its tutorial: TRAIN TEST ANSWERS."""

import sys
import tempfile
from pathlib import Path

import fasttext
import polars as pl
import psutil

plain = (
    pl.col("text").str.to_lowercase().str.replace_all(r"""[.!?,'/()"]""", " $0 ").str.replace_all("\n", " ")
)
train, test = (pl.scan_ndjson(path).with_columns(plain) for path in sys.argv[1:3])
with tempfile.TemporaryDirectory() as folder:
    lines = Path(folder, "train.txt")
    train.select(pl.format("__label__{} {}", "label", "text")).sink_csv(
        lines, include_header=False, quote_style="never"
    )
    model = fasttext.train_supervised(str(lines), thread=psutil.cpu_count(), verbose=0)
found, _ = model.predict(test.collect()["text"].to_list())
pl.DataFrame({"best": [labels[0].removeprefix("__label__") for labels in found]}).write_ndjson(sys.argv[3])
