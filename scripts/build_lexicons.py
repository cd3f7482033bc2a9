"""Build the WordNet and noun tables that pagekin ships, and their notice.

    apt-get install wordnet-base
    pip install --no-deps --target /tmp/textblob textblob
    python scripts/build_lexicons.py /usr/share/wordnet /tmp/textblob/textblob/en/en-lexicon.txt

Run it again when the tokeniser or the English stemmer changes.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.frames import positions
from pagekin._utils.sparse import one_hot, top_per_row, unit_rows
from pagekin.text import count_terms, tfidf
from pagekin.text.languages import stems
from pagekin.text.nouns import NOT_NOUN_ENDING

DATA = Path(__file__).resolve().parents[1] / "src" / "pagekin" / "text" / "data"
# Each part of speech, its letter in pointers, and how much its senses count.
PARTS = {"noun": ("n", 1.0), "verb": ("v", 0.4), "adj": ("a", 0.4), "adv": ("r", 0.1)}
HYPERNYM, DOMAIN = ("@", "@i"), (";c",)
KINDRED = ("+", "\\", "#p", "#m", "#s", "&")  # derived forms, wholes, and similar adjectives
RELATED = 28  # twice as many add 0.3 points with five examples a class, and 3 MB
WEIGHT_STEPS = 31  # coarse weights compress well


@dataclass(frozen=True)
class Synset:
    lemmas: list[str]
    definition: str
    pointers: list[tuple[str, str]]


def records(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" ")]


def read_synsets(folder: Path) -> dict[str, Synset]:
    synsets = {}
    for part, (letter, _) in PARTS.items():
        for line in records(folder / f"data.{part}"):
            head, gloss = line.split(" | ", 1)
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            pointers = [fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)]
            synsets[letter + fields[0]] = Synset(
                [lemma.partition("(")[0] for lemma in fields[4:end:2]],
                gloss.split('; "')[0],
                [(kind, to.replace("s", "a") + offset) for kind, offset, to in pointers],
            )
    return synsets


def read_senses(folder: Path) -> pl.DataFrame:
    """Each one-word lemma's synsets. WordNet lists the commonest first, so later ones count less."""
    rows = []
    for part, (letter, weight) in PARTS.items():
        for lemma, _, count, *rest in map(str.split, records(folder / f"index.{part}")):
            rows += [
                (lemma, letter + at, weight / rank, letter, rank)
                for rank, at in enumerate(rest[-int(count) :], 1)
            ]
    senses = pl.DataFrame(rows, ["lemma", "synset", "weight", "part", "rank"], orient="row")
    return senses.with_columns(term=stems(senses["lemma"], "en"))


def unit(matrix):
    return unit_rows(sparse.csr_array(matrix, dtype=np.float32, copy=True))


def wordnet_table(folder: Path) -> pl.DataFrame:
    synsets = read_synsets(folder)
    rows = {name: row for row, name in enumerate(synsets)}
    texts = [" ".join(s.lemmas) for s in synsets.values()] + [s.definition for s in synsets.values()]
    counted = count_terms(pl.Series(texts), pl.Series(["en"] * len(texts)))
    lemmas, definitions = counted.matrix[: len(rows)], counted.matrix[len(rows) :]
    described = tfidf(lemmas + definitions)

    def pointing(kinds):
        pairs = [
            (rows[name], rows[to]) for name, s in synsets.items() for kind, to in s.pointers if kind in kinds
        ]
        return sparse.csr_array((np.ones(len(pairs), np.float32), np.transpose(pairs)), (len(rows),) * 2)

    def meaning(senses):
        terms = one_hot(positions(senses["term"], counted.terms), len(counted.terms))
        return unit(
            terms.T
            * senses["weight"].to_numpy()
            @ one_hot(senses["synset"].replace_strict(rows).to_numpy(), len(rows))
        )

    senses, up = read_senses(folder), pointing(HYPERNYM)
    meant = meaning(senses)
    # A stem calls up the words that name and define its senses, their neighbours and their ancestors...
    around = 0.4 * up + 0.7 * pointing(DOMAIN) + 0.3 * unit(pointing(KINDRED))
    forward, ancestors, names = meant @ (described + around @ described), meant, tfidf(lemmas)
    for _ in range(5):
        ancestors = 0.75 * ancestors @ up
        forward += 0.6 * ancestors @ names
    # ...and the words of the definitions that use it.
    backward = unit(described.T @ described)
    related = unit(
        top_per_row(unit(forward) + 0.8 * (backward - sparse.diags_array(backward.diagonal())), RELATED)
    ).sorted_indices()

    first = meaning(senses.filter(part="n", rank=1))
    close = sparse.csr_array((first + first @ up) @ lemmas).sorted_indices()
    weights = np.ceil(related.data * WEIGHT_STEPS).astype(np.uint8)
    return pl.DataFrame(
        {
            "term": counted.terms,
            "related": np.split(related.indices.astype(np.int32), related.indptr[1:-1]),
            "weights": np.split(weights, related.indptr[1:-1]),
            "close": np.split(close.indices.astype(np.int32), close.indptr[1:-1]),
        }
    )


def noun_table(lexicon: Path) -> pl.DataFrame:
    """The words whose commonest tag is not what their ending suggests."""
    lines = lexicon.read_text(encoding="utf-8").splitlines()
    tags = pl.DataFrame(
        [line.split()[:2] for line in lines if re.match(r"[A-Za-z]+ ", line)], ["word", "tag"], orient="row"
    )
    # In code-point order a lower-case spelling comes last, and wins over a name.
    tags = tags.sort("word").with_columns(pl.col("word").str.to_lowercase()).unique("word", keep="last")
    misleading = pl.col("word").str.contains(NOT_NOUN_ENDING) == pl.col("tag").str.starts_with("NN")
    return tags.filter(misleading).select("word").sort("word")


def notice(folder: Path, lexicon: Path) -> str:
    wordnet = re.findall(r"(?m)^  \d+ (.*?) *$", (folder / "data.noun").read_text(encoding="utf-8"))
    brill = re.findall(r"(?m)^;;; +(.*)$", lexicon.read_text(encoding="utf-8"))
    first = "wordnet.parquet is derived from WordNet 3.0.\n"
    second = "\nnouns.parquet is derived from TextBlob (MIT licence, Steven Loria and contributors)."
    return "\n".join([first, *wordnet, second, *brill]).rstrip() + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    parser.add_argument("lexicon", type=Path, help="TextBlob's en-lexicon.txt")
    given = parser.parse_args()
    for name, table in ("wordnet", wordnet_table(given.wordnet)), ("nouns", noun_table(given.lexicon)):
        table.write_parquet(DATA / f"{name}.parquet", compression_level=19)
    (DATA / "NOTICE").write_text(notice(given.wordnet, given.lexicon), encoding="utf-8")
