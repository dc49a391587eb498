"""Starts Zed on a virtual screen, and types a prompt into its agent panel until the model is done.

usage: zed_user.py MODEL_URL PROMPT ZED_COMMAND...
"""

import json
import os
import subprocess
import sys
import time
from urllib.request import urlopen

model_url, prompt, *command = sys.argv[1:]


def progress() -> tuple[int, int]:
    with urlopen(f"{model_url}/progress") as response:
        done, steps = json.load(response)
    return done, steps


def xdotool(*words: str) -> str:
    return subprocess.check_output(["xdotool", *words], text=True)


screen = "Xvfb -displayfd 1 -screen 0 900x600x24 -nolisten unix -listen local"
display = subprocess.Popen(screen.split(), stdout=subprocess.PIPE, text=True).stdout.readline()
os.environ |= {"DISPLAY": f":{display.strip()}", "XDG_RUNTIME_DIR": os.environ["TMPDIR"]}
subprocess.Popen(command)
window = xdotool("search", "--sync", "--onlyvisible", "--class", "zed").split()[-1]
xdotool("windowsize", window, "900", "600", "windowmove", window, "0", "0", "windowfocus", window)

# Nothing shows when the panel and the servers are ready, so ask until a call has been made.
while not progress()[0]:
    xdotool("sleep", "5", "key", "F9", "sleep", "5", "type", "--delay", "50", prompt)
    xdotool("sleep", "2", "key", "Return", "sleep", "15")
while len(set(progress())) > 1:
    time.sleep(1)
