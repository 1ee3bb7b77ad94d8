"""The default method: every threshold at once, and limits that allow for the choice."""
