"""Audits: which ranked rows to check, and limits that rest on the random draw alone."""
