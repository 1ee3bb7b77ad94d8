"""Counts in, Shares out."""
