import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer

from pagekin.text import batching, count_terms, stop_words, tfidf, tokens, url_words, words

TEXTS = {
    "The runners were RUNNING,\nand don't stop in 2026.": "the runners were running and don t stop in 2026",
    "Cafe\u0301 café ﬁn hy\u00adphen İzmir Acme™": "café café fin hyphen izmir acme",
    "हिन्दी भाषा": "हिन्दी भाषा",
    "用Python写代码。": "用 用 python 写 写代 代码 码",
    "C++ and C#, mod_ssl": "c++ and c# mod ssl",
    "  ": "",
    "": "",
}


def bags(texts, langs=None):
    found = count_terms(pl.Series(texts, dtype=pl.String), langs and pl.Series(langs))
    return [{found.terms[int(i)]: row[i] for i in row.nonzero()[0]} for row in found.matrix.toarray()]


def tokenized(texts):
    found = tokens.tokenize(texts)
    return [found.vocabulary[ids].to_list() for ids in np.split(found.ids, found.starts[1:-1])]


def test_words_in_any_script_by_either_route():
    texts, wanted = pl.Series("text", list(TEXTS)), [line.split() for line in TEXTS.values()]
    assert texts.to_frame().select(words(pl.col("text"))).to_series().to_list() == wanted
    assert tokenized(texts) == wanted


@settings(deadline=None)
@given(st.lists(st.text("aCfZ09+#_.'< \n\0é\u0301\u00a0\u00ad’™写代हि😀"), min_size=1))
def test_the_routes_agree_on_any_text(texts):
    texts = pl.Series("text", texts)
    assert tokenized(texts) == texts.to_frame().select(words(pl.col("text"))).to_series().to_list()


def test_stems_and_stop_words_follow_each_text():
    german = "Die Häuser und das Haus sind nicht auf dem Berg"
    found = bags(
        ["The houses and a house of 12 x", german, german, "chevaux", None],
        [None, None, "en", "fr-CA", None],
    )
    assert found[1:] == [{"haus": 2, "berg": 1}, {"haus": 2, "berg": 1}, {"cheval": 1}, {}]
    assert found[0] == {"hous": 2}


def test_a_short_text_takes_the_usual_language():
    assert bags(["Die Häuser sind nicht auf dem Berg", "Häuser"])[1] == {"haus": 1}


def test_each_stem_is_shown_as_its_commonest_word():
    found = count_terms(pl.Series(["sailing sails sailing", "anchors"]))
    assert (found.terms.to_list(), found.words.to_list()) == (["anchor", "sail"], ["anchors", "sailing"])


def test_batches_and_order_change_nothing(monkeypatch):
    whole = bags(list(TEXTS))
    monkeypatch.setattr(batching, "_BATCH_BYTES", 300)
    monkeypatch.setattr(tokens, "_CHUNK_BYTES", 20)
    monkeypatch.setattr(tokens, "_CHUNK_TOKENS", 3)
    assert bags(list(TEXTS)[::-1])[::-1] == whole


@pytest.mark.parametrize("texts", [[], [""], ["the", None]])
def test_no_terms(texts):
    assert tfidf(count_terms(pl.Series(texts, dtype=pl.String)).matrix).shape == (len(texts), 0)


def test_tfidf_agrees_with_scikit_learn():
    counts = count_terms(pl.Series(list(TEXTS))).matrix
    wanted = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    assert tfidf(counts).toarray() == pytest.approx(wanted.toarray())


def test_stop_words():
    assert "não" in stop_words("pt-BR") and "computer" not in stop_words("en") and not stop_words("xx")


def test_url_words():
    urls = pl.DataFrame(
        {"url": ["https://a.example/Caf%C3%A9/gettingStarted/index.html", "/a_b.php?id=7", "/", None]}
    )
    found = urls.select(url_words(pl.col("url"))).to_series().to_list()
    assert found == ["Café getting Started", "a b id 7", "", None]
