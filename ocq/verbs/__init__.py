"""The public functions on tables. Each reads a sample, scores it, counts and estimates."""
