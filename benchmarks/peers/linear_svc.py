"""TF-IDF and a linear SVM, as scikit-learn's text tutorials have them: TRAIN TEST ANSWERS."""

import sys

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

train, test = (pl.read_ndjson(path) for path in sys.argv[1:3])
model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
model.fit(train["text"], train["label"].to_list())
pl.DataFrame({"best": model.predict(test["text"])}).write_ndjson(sys.argv[3])
