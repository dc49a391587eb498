from pathlib import Path

from mcp_here import find_project
from mcp_here.host import fill_arguments, project_meta, project_root, relax_tool

tool = {
    "name": "list_issues",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {
        "properties": {"owner": {"type": "string"}, "repo": {"type": "string"}},
        "required": ["owner", "repo"],
    },
}
project = find_project(Path.cwd())

print("The model must give:", relax_tool(tool)["inputSchema"]["required"])
print("The server gets:", fill_arguments(tool, {}, project))
print("A local server's _meta:", project_meta(project))
print("A remote server's root:", project_root(project.repo))
