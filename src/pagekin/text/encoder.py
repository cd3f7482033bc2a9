"""Sentence vectors from a transformer on ONNX Runtime. Needs the `encoder` extra."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arrays import Floats
from pagekin._utils.parallel import LOCAL
from pagekin.errors import PagekinError, import_extra
from pagekin.io.atomic import PathLike
from pagekin.io.serialize import stored
from pagekin.text.vector_cache import cached_vectors, store_vectors

SUGGESTED = "Xenova/all-MiniLM-L6-v2"
# The length that the MiniLM sentence models were trained on. Time grows at least in proportion.
MAX_TOKENS = 128
_MAX_CHARS = 16 * MAX_TOKENS  # more than those tokens can span in ordinary text
# Addresses, host names, rules and quoting marks use up many tokens and say little. Dropping them
# added four points on the training part of 20 Newsgroups.
_NOISE = r"[!-~]+(@|://)[!-~]+|\b[0-9A-Za-z]+(\.[0-9A-Za-z]+){2,}[!-~]*|[^\w\s]{3,}|[<>|]"
_TOKENIZER = "tokenizer.json"
# Where exports keep their weights, fastest first.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_CHUNK = 128  # texts between writes to the cache: about a second's work


@stored("Encoder", "name digest")
@dataclass(frozen=True)
class Encoder:
    """A sentence encoder's `name` on the Hugging Face hub or its folder, and the SHA-256 of its files."""

    name: str
    digest: str

    @classmethod
    def fetch(cls, name: PathLike) -> Self:
        """The encoder in a folder or on the hub. Only this downloads, and only what is not yet here."""
        name = str(Path(name).resolve()) if Path(name).is_dir() else os.fspath(name)
        if not Path(name).is_dir() and not _local_files(name):
            _download(name)
        return cls(name, _runtime(name).digest)

    def check(self) -> None:
        """Refuse an encoder that is not on this machine, or whose files have changed."""
        if _runtime(self.name).digest != self.digest:
            raise PagekinError(
                f"The encoder {self.name} is not the one that this model was trained with. "
                "Give a copy of that one with --encoder, or train again."
            )

    def encode(self, texts: pl.Series) -> Floats:
        """Unit vectors of each text's opening, of shape (texts, dimensions). Zeros for a blank text."""
        self.check()
        runtime = _runtime(self.name)
        openings = (
            texts.fill_null("").str.head(_MAX_CHARS).str.replace_all(_NOISE, " ").str.strip_chars().to_list()
        )
        keys = [hashlib.sha256(f"{self.digest}{text}".encode()).digest()[:16] for text in openings]
        vectors = cached_vectors(keys)
        missing = [pair for pair in dict(zip(keys, openings, strict=True)).items() if pair[0] not in vectors]
        chunks = (missing[at : at + _CHUNK] for at in range(0, len(missing), _CHUNK))
        if missing:
            with progress.stage("Encoding", len(missing)) as advance:
                for new in LOCAL.map(
                    lambda chunk: {key: runtime.vector(text) for key, text in chunk}, chunks
                ):
                    store_vectors(new)
                    vectors |= new
                    advance(len(new))
        joined = np.frombuffer(b"".join(vectors[key] for key in keys), np.float16)
        return joined.reshape(len(keys), runtime.dimensions).astype(np.float32)


class _Runtime:
    """A loaded tokenizer and network."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        tokenizers, onnx = (import_extra(module, "encoder") for module in ("tokenizers", "onnxruntime"))
        self.digest = hashlib.sha256(tokenizer.read_bytes() + weights.read_bytes()).hexdigest()
        options = onnx.SessionOptions()
        options.intra_op_num_threads = 1  # texts are spread over the cores instead
        try:
            editable = tokenizers.Tokenizer.from_file(tokenizer)
            editable.padding, editable.truncation = None, tokenizers.Truncation(max_length=MAX_TOKENS)
            self._tokenizer = editable.compile()
            self._session = onnx.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.dimensions = len(self._pooled("pagekin"))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise PagekinError(f"{weights.parent} holds no usable sentence encoder: {error}") from error

    def vector(self, text: str) -> bytes:
        """A text's unit vector as float16, which is how the cache keeps it."""
        pooled = self._pooled(text)
        return (pooled / np.linalg.norm(pooled) * bool(text)).astype(np.float16).tobytes()

    def _pooled(self, text: str) -> Floats:
        # One text at a time: a quantised network rescales by its whole batch, which would change a vector.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return states.reshape(-1, states.shape[-1]).mean(axis=0)


@cache
def _runtime(name: str) -> _Runtime:
    if files := _local_files(name):
        return _Runtime(*files)
    if Path(name).is_dir():
        raise PagekinError(f"{name} is no encoder: it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}.")
    raise PagekinError(
        f"This model needs the encoder {name}, which is not on this machine. "
        "Give `pagekin classify` its hub name or its folder with --encoder."
    )


def _local_files(name: str) -> tuple[Path, Path] | None:
    """The tokenizer and weights in a folder or in the hub's download cache, without using the network."""

    def find(file: str) -> Path | None:
        if Path(name).is_dir() or Path(name).is_absolute():
            return Path(name, file) if Path(name, file).is_file() else None
        hub = import_extra("huggingface_hub", "encoder")
        try:
            path = hub.try_to_load_from_cache(name, file)
        except hub.errors.HFValidationError:
            return None
        return Path(path) if isinstance(path, str) else None

    tokenizer, weights = find(_TOKENIZER), next(filter(None, map(find, _WEIGHTS)), None)
    return (tokenizer, weights) if tokenizer and weights else None


def _download(name: str) -> None:
    hub = import_extra("huggingface_hub", "encoder")
    try:
        listed = hub.list_repo_files(name)
        weights = next((file for file in _WEIGHTS if file in listed), None)
        for file in (_TOKENIZER, weights) if weights else ():
            hub.hf_hub_download(name, file)
    except Exception as error:  # the hub passes on its HTTP client's errors, which vary by version
        raise PagekinError(
            f"The encoder {name} is not a folder, and cannot be had from the Hugging Face hub "
            f"({str(error).partition(chr(10))[0] or type(error).__name__}). "
            "Check the name and the network, or give a folder that holds it."
        ) from error
    if not weights:
        raise PagekinError(f"{name} has no ONNX weights. Choose an ONNX export, such as {SUGGESTED}.")
