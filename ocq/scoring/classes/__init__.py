"""Telling labelled classes from one another, for counting several at once."""
