"""A column of free text as TF-IDF channels."""

import logging

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError, counted, listing
from glaudio.graph.schema import Column
from glaudio.tables.table import Table

log = logging.getLogger(__name__)

MOST_WORDS = 20_000
MANY_ROWS = 100
"""From this many rows on, a word must be in two of them."""
WORD = r"(?u)\b\w+\b"


def word_channels(table: Table, name: str, like: Column | None) -> tuple[Column, sp.csr_array]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = table.text(name).to_pylist()
    vectorizer = TfidfVectorizer(token_pattern=WORD, sublinear_tf=True)
    if like is None:
        vectorizer.set_params(min_df=2 if len(texts) >= MANY_ROWS else 1, max_features=MOST_WORDS)
        try:
            vectorizer.fit(texts)
        except ValueError:
            raise GLAudioError(
                f"The column {name!r} of {table.origin} has no words that recur. Leave it out."
            ) from None
        words, rarities = vectorizer.get_feature_names_out().tolist(), vectorizer.idf_.tolist()
        column = Column(name=name, kind="text", categories=words, rarities=rarities)
    else:
        column, known, words_of = like, set(like.categories), vectorizer.build_analyzer()
        vectorizer.set_params(vocabulary=like.categories).idf_ = np.array(like.rarities)
        if unseen := [word for text in texts for word in words_of(text) if word not in known]:
            examples = listing(list(dict.fromkeys(unseen)), 3)
            log.warning(f"{name!r} has {counted(len(unseen), 'unseen word')} ({examples}), left out.")
    return column, sp.csr_array(vectorizer.transform(texts), dtype=np.float32)
