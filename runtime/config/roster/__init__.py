"""imp/fia.config.yaml: which engine answers for each agent, and the project's checks and limits."""
