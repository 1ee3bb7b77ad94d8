"""Judging rows by their features given known conditions, such as temperature or sex."""
