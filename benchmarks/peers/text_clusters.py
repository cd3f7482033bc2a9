"""Cluster a table of texts with a peer: text_clusters.py bertopic|kmeans TEXTS.jsonl OUT.csv"""

import csv
import json
import sys
from pathlib import Path


def bertopic(texts):
    """Its defaults, which embed with all-MiniLM-L6-v2, and its own placing of outliers."""
    from bertopic import BERTopic

    model = BERTopic()
    topics, _ = model.fit_transform(texts)
    return model.reduce_outliers(texts, topics, strategy="c-tf-idf") if -1 in topics else topics


def kmeans(texts):
    """Scikit-learn's recipe for text. It has to be told the number of clusters."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    terms = TfidfVectorizer(max_df=0.5, min_df=5, stop_words="english", sublinear_tf=True).fit_transform(
        texts
    )
    return KMeans(30, random_state=0).fit_predict(
        normalize(TruncatedSVD(100, random_state=0).fit_transform(terms))
    )


if __name__ == "__main__":
    peer, source, out = sys.argv[1:]
    with Path(source).open(encoding="utf-8") as lines:
        pages = [json.loads(line) for line in lines]
    clusters = {"bertopic": bertopic, "kmeans": kmeans}[peer]([page["text"] for page in pages])
    with Path(out).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("url", "cluster"), *zip((page["url"] for page in pages), clusters, strict=True)]
        )
