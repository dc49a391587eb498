"""Stands for another copy of a host: it starts a server on a pipe of its own."""

import subprocess
import sys
import threading


def pass_input(server):
    with server.stdin:
        for line in sys.stdin.buffer:
            server.stdin.write(line)


if __name__ == "__main__":
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, bufsize=0)
    threading.Thread(target=pass_input, args=[server], daemon=True).start()
    sys.exit(server.wait())
