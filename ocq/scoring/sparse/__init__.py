"""Sparse tables, which are counted by a few dense columns that sum them up."""
