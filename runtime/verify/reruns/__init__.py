"""Which old tests must run again, without the new ones."""
