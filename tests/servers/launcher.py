"""Stands in for `npx` and `uvx`, which need a registry: runs the package's installed copy."""

import json
import os
import re
import sys
from pathlib import Path

installed, tool, *words = sys.argv[1:]
if tool == "npx":
    package, *arguments = words[words[0] == "-y" :]
    folder = Path(installed, "node_modules", re.sub(r"(?<=.)@.*", "", package))
    programs = json.loads((folder / "package.json").read_text())["bin"]
    if isinstance(programs, dict):
        programs = programs.get(folder.name) or next(iter(programs.values()))
    os.execvp("node", ["node", folder / programs, *arguments])
package, program, *arguments = words[1:] if words[0] == "--from" else [words[0], *words]
path = Path(installed, "py", package, "bin", program)
os.execv(path, [path, *arguments])
