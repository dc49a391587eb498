"""Reads git: what to compare, and its commits, files and blobs."""
