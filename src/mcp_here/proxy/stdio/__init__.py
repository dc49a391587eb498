"""The pipes, threads and processes around the relay."""
