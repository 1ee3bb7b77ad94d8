"""Quantifiers: scores in, shares out."""
