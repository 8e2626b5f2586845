"""The review of a run's work."""
