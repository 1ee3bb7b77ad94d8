"""Counting classes that exclude one another, with whatever is none of them."""
