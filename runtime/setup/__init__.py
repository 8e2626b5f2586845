"""Installing imp in a project, and looking after it."""
