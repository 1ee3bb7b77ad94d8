"""Rows in, Scores out: by the reference's fixed scorer, or by a score learnt from both tables."""
