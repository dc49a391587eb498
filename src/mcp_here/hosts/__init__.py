"""One module for each host, listed in `known.py`, and how we ask any host for its project."""
