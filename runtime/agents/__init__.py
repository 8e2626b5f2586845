"""Asking an agent: prompts, reports, what it may write, relay and budgets."""
