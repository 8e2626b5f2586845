"""Trying changes, and keeping those that better a number. `pipeline.py` has the rounds."""
