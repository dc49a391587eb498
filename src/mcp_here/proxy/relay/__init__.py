"""The proxy's logic, free of pipes, sockets and processes. Start at `relay.py`."""
