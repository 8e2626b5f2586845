"""Conversations on disk, whoever wrote them: finding them, reading them, and going on with one."""
