"""What a project is built with: the catalog, its rules, detection, and `ai-docs/stack.md`."""
