"""Waits for what another process is about to do."""

import time

import psutil


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def gone(pid):
    return eventually(lambda: not psutil.pid_exists(pid))
