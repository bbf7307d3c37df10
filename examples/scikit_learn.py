"""Classify nodes with scikit-learn: python scikit_learn.py signals.h5"""

import sys

from sklearn.linear_model import LogisticRegression

import glaudio

with glaudio.open(sys.argv[1]) as signals:
    train, test = (
        (signals[nodes].reshape(len(nodes), -1), signals.targets[nodes, 0])
        for nodes in (signals.split("train"), signals.split("test"))
    )
print("accuracy", LogisticRegression(max_iter=1000).fit(*train).score(*test))
