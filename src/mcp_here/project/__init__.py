"""Clues in, `Project` out."""
