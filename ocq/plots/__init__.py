"""Plots: tidy tables in, Axes out."""
