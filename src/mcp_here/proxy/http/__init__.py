"""Streamable HTTP, for `wrap --url`. Each module uses only those after it.

link      threads: many calls at once, the order of the handshake, one answer for each request
session   the transport's rules in both eras, one blocking call at a time
client    credentials, redirects and cookies; `oauth` is loaded only if it is needed
pool      connections: proxies, TLS, keeping alive, hanging up

`endpoint`, `message`, `mirror` and `sse` do no I/O.
"""
