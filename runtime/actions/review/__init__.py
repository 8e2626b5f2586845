"""Reviewing a run: what there is to see, and what the user can do about it."""
