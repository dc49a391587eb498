"""Clues in, `Resolution` out. Start at `resolver.py`."""
