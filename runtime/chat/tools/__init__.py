"""The tools of `imp mcp` that reach beyond the project: databases, the web and your own Python."""
