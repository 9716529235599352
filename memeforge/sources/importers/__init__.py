"""Bring in memes that are already on disk."""
