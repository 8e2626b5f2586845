"""Checking a request, making a run of it and starting that."""
