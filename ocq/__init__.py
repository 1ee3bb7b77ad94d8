"""Estimate one class's share of a mixed sample from examples of that class alone."""
