"""Embeddings, decoders, pooling and heads."""
