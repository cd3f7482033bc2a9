"""The default classifier: a linear SVM and other scorers, stacked and reranked."""
