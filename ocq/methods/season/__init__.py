"""What drives a share, and when it changed."""
