"""Counting: rows in, results out."""
