"""The sentences of `report`."""
