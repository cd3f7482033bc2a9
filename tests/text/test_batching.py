import polars as pl
import pytest

from pagekin.text import batching


@pytest.fixture(autouse=True)
def ten_texts_a_batch(monkeypatch):
    monkeypatch.setattr(batching, "_BATCH_BYTES", 2_000)


def texts(count):
    return pl.Series("text", [f"{number:0100}" for number in range(count)], pl.String)


@pytest.mark.parametrize(("count", "batches"), [(0, 1), (1, 1), (6, 2), (20, 2), (28, 4)])
def test_batches_come_in_pairs_and_cover_the_texts(count, batches):
    parts = [texts(count)[part] for part in batching.batches(texts(count))]
    assert len(parts) == batches and pl.concat(parts).equals(texts(count))


def test_small_frames_are_joined_in_order():
    frame = texts(45).to_frame()
    joined = list(batching.regrouped(frame.iter_slices(5)))
    assert [len(part) for part in joined] == [20, 20, 5] and pl.concat(joined).equals(frame)
