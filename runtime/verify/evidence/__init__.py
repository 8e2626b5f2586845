"""Which changed lines a test would miss. docs/evidence.md says how that is found out."""
