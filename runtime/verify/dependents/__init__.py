"""Which old tests use the code that a run has changed."""
