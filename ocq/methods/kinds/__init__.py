"""What the rest of a sample is: its kinds of negative, and what sets each off."""
