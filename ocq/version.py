"""The release, in a module of its own so that results can record it."""

__version__ = "0.3.0"
