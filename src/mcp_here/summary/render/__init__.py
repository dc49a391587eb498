"""Writes a summary as Markdown, as JSON or to a terminal."""
