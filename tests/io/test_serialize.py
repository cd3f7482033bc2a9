from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from pagekin.io import serialize


@serialize.stored("Sample", "old_name")
@dataclass
class Renamed:
    new_name: object
    added: int = 7


def sample():
    return {
        "array": np.asfortranarray(np.arange(60, dtype=np.float16).reshape(6, 10)),
        "matrix": sparse.eye_array(3, format="csr"),
        "frame": pl.DataFrame({"url": ["/a", None]}),
        "words": pl.Series("word", ["thé"]),
        "nested": Renamed([1, ("a", None), {"dict": 0.1}]),
    }


@pytest.mark.parametrize("mapped_bytes", [0, 1000])
@pytest.mark.parametrize(
    ("save", "load"),
    [(serialize.save_folder, serialize.load_folder), (serialize.save_file, serialize.load_file)],
)
def test_values_come_back(monkeypatch, save, load, mapped_bytes):
    monkeypatch.setattr(serialize, "MAPPED_BYTES", mapped_bytes)
    value = sample()
    save(value, Path("saved"))
    found = load(Path("saved"))
    assert np.array_equal(found["array"], value["array"]) and found["array"].dtype == np.float16
    assert (found["matrix"] != value["matrix"]).nnz == 0
    assert found["frame"].equals(value["frame"]) and found["words"].equals(value["words"], check_names=True)
    assert found["nested"] == value["nested"]


def test_files_hold_tags_and_not_names():
    serialize.save_folder(Renamed(1), Path("saved"))
    assert '{"Sample": {"old_name": 1}}' in Path("saved/index.json").read_text()


def test_one_changed_byte_in_any_part_is_refused():
    serialize.save_folder(sample(), Path("saved"))
    parts = list(Path("saved").iterdir())
    assert len(parts) == 7
    for part in parts:
        whole = part.read_bytes()
        part.write_bytes(whole.replace(b"0.1}", b"0.2}") if part.suffix == ".json" else whole[:-1] + b"!")
        with pytest.raises(serialize.DamagedError, match=f"{part.name} fails its checksum"):
            serialize.load_folder(Path("saved"))
        part.write_bytes(whole)
