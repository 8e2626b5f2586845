"""What a project gets for Pi, Claude Code and Cursor: commands, agents, skills and a guard."""
