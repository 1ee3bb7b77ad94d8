"""Experiments on labelled tables."""
