"""Signing in to a template registry, and downloading from it. No registry is built in."""
