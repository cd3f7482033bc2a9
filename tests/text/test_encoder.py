"""Sentence vectors, with the real model, which the first run downloads."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import pagekin, write

from pagekin import Model, PagekinError, classify_documents, train
from pagekin.text import encoder, vector_cache
from pagekin.text.encoder import SUGGESTED, Encoder

hub = pytest.importorskip("huggingface_hub")
TEXTS = pl.Series(["The puppy barked.", "A dog is growling", "Interest rates rose again", None])


@pytest.fixture(scope="module")
def minilm():
    return Encoder.fetch(SUGGESTED)


@pytest.fixture(autouse=True)
def own_cache(minilm, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_vectors_follow_meaning_and_not_their_batch(minilm, monkeypatch):
    vectors = minilm.encode(TEXTS)
    assert vectors[0] @ vectors[1] > 0.3 + vectors[0] @ vectors[2]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1, 0], abs=0.01)
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("not a folder")))
    assert (minilm.encode(TEXTS[1:2]) == vectors[1]).all()


def test_vectors_are_cached_and_the_oldest_go_first(minilm, monkeypatch):
    monkeypatch.setattr(vector_cache, "MAX_VECTORS", 3)
    vectors, encoded = minilm.encode(TEXTS), []
    monkeypatch.setattr(encoder._Runtime, "vector", lambda _, text: encoded.append(text) or bytes(768))
    assert (minilm.encode(TEXTS)[1:] == vectors[1:]).all() and encoded == [TEXTS[0]]


def test_a_model_finds_meaning_where_no_word_is_shared_and_names_its_encoder(minilm):
    Path("copy").mkdir()
    for file in encoder._local_files(SUGGESTED):
        shutil.copy(file, "copy")
    new = ["Messi scored twice in Barcelona", "Nvidia shares fell on Nasdaq"]
    train(classes=["Soccer", "Finance"], encoder="copy", wordnet=False).save("model")
    assert classify_documents("model", new)["best"].to_list() == ["Soccer", "Finance"]

    Path("copy").rename("moved")
    encoder._runtime.cache_clear()
    with pytest.raises(PagekinError, match=r"needs the encoder .*copy, which is not on this machine"):
        Model.load("model")
    assert classify_documents(Model.load("model", encoder=SUGGESTED), new)["best"][0] == "Soccer"
    with Path("moved/tokenizer.json").open("a", encoding="utf-8") as file:
        file.write("\n")
    with pytest.raises(PagekinError, match="not the one that this model was trained with"):
        Model.load("model", encoder="moved")


def test_an_encoder_that_cannot_be_had_is_said_plainly(monkeypatch):
    def offline(_):
        raise OSError("Name resolution failed")

    def refusal(name):
        return pagekin("train", "docs", "--encoder", name, "--out", "model", status=1).err

    monkeypatch.setattr(hub, "list_repo_files", offline)
    assert "cannot be had from the Hugging Face hub (Name resolution failed)" in refusal("someone/absent")
    monkeypatch.setattr(hub, "list_repo_files", lambda _: ["model.safetensors"])
    assert "no ONNX weights" in refusal("someone/torch-only")
    assert "is no encoder" in refusal(write("folder/tokenizer.json", "{}").parent)
    assert "no usable sentence encoder" in refusal(write("folder/model.onnx", "not a network").parent)
