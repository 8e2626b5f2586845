"""Checking that a project can run, and that the gates catch what they claim to."""
