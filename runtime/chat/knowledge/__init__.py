"""What agents can look up: the project's documents, and notes that outlast a conversation."""
