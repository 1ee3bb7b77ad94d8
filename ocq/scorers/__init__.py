"""Scorers: each takes the positives and returns a function from rows to scores."""
