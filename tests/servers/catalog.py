"""Each server's entry as its README gives it, what a project needs for it, and the calls to make.

A call returns text with the mark of the tree that it turned out to be about.
"""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from servers import services


@dataclass
class Server:
    name: str
    command: str
    """`HOME` and `SHOP` stand for those folders."""
    calls: dict[str, Callable]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """`MARK` stands for the tree's."""
    prepare: Callable = lambda tree: None
    forge: str = "github.com"
    is_about_the_repository: bool = False
    """Whether a worktree's answer is rightly the same as the main checkout's."""


def calling(tool, **arguments):
    """`HERE` in an argument is the agent's folder, as a model would spell it out."""
    shown = ", ".join(name for name, value in arguments.items() if "HERE" in str(value))

    def call(host, tree):
        given = json.dumps(arguments).replace("HERE", str(tree.path))
        return host.ask(tool, json.loads(given))

    return {f"`{tool}`" + (f", absolute `{shown}`" if shown else ""): call}


def naming_folders(calls):
    ((label, call),) = calls.items()
    return {label: lambda host, tree: host.marked(call(host, tree))}


def after(setter, parameter, calls):
    """The model chooses the folder itself, as it has to with the bare server."""
    ((label, call),) = calls.items()

    def both(host, tree):
        host.ask(setter, {parameter: str(tree.path)})
        return call(host, tree)

    return {f"`{setter}`, then {label}": both}


def across_a_move(make, use):
    """Right if what was made at the first place still works, wherever the agent is by now."""

    def call(host, tree):
        if make not in host.kept:
            host.kept[make] = make(host, tree), tree.mark
        handle, first = host.kept[make]
        return use(host, handle).replace(first, tree.mark)

    return call


def _start_a_shell(host, tree):
    started = host.ask("start_process", {"command": "sh -i", "timeout_ms": 1000})
    return int(re.search(r"PID (\d+)", started)[1]), str(tree.path)


def _use_the_shell(host, handle):
    pid, folder = handle
    return host.ask("interact_with_process", {"pid": pid, "input": f"cat {folder}/name.txt"})


def _pack(host, tree, **arguments):
    packed = host.ask("pack_codebase", arguments)
    return re.search(r"outputId\W+(\w{16})", packed)[1]


def _search_the_pack(host, output):
    return host.ask("grep_repomix_output", {"outputId": output, "pattern": "^mark"})


def _finish_a_task(host, tree):
    """Right if the file that changed is this tree's."""
    files = {other.mark: other.path / _TASKS for other in host.trees.values()}
    before = {mark: file.read_text() for mark, file in files.items()}
    host.ask("set_task_status", {"id": "1", "status": "done"})
    return " ".join(mark for mark, file in files.items() if file.read_text() != before[mark])


def _take_a_screenshot(host, tree):
    if not host.kept:
        host.kept["page"] = host.ask("browser_navigate", {"url": f"{services.URL}/page"})
    name = f"{tree.name}.png"
    host.ask("browser_take_screenshot", {"filename": name, "scale": "css"})
    return " ".join(other.mark for other in host.trees.values() if (other.path / name).exists())


def _ask_serena(host, tree):
    code = "s.fs.read_file('name.txt')"
    return host.ask("serena_repl", {"session": "matrix", "code": code})


def _build_the_graph(host, tree):
    host.ask("build_or_update_graph_tool", {"full_rebuild": True})
    return host.ask("query_graph_tool", {"pattern": "file_summary", "target": "main.py"})


def _add_a_backlog(tree):
    if tree.name == "fix":
        shutil.rmtree(tree.path / "backlog", ignore_errors=True)
    options = "--defaults", "--integration-mode", "none", "--check-branches", "false"
    tree.run("backlog", "init", tree.name, *options, "--include-remote", "false")
    tree.run("backlog", "task", "create", tree.mark)


def _configure_cclsp(tree):
    server = {"extensions": ["ts"], "command": ["typescript-language-server", "--stdio"]}
    (Path.home() / "cclsp.json").write_text(json.dumps({"servers": [server]}))


_TASKS = ".taskmaster/tasks/tasks.json"
_TASK = {"id": 1, "title": "MARK", "description": "d", "status": "pending", "priority": "low"}
_PACKAGE = {"package.json": '{"name": "sample", "version": "1.0.0", "type": "module"}'}
_TYPESCRIPT = _PACKAGE | {
    "tsconfig.json": '{"include": ["*.ts"]}',
    "index.ts": "export function MARK() {}\nexport const name = MARK;\n",
}
_PYTHON = {"main.py": "def MARK():\n    pass\n"}
_NEXT_VERSION = '{"dependencies": {"next": "^16.0.0-MARK"}}'
_COMPONENTS = {
    "style": "new-york",
    "tailwind": {"config": "", "css": "app.css", "baseColor": "neutral", "cssVariables": True},
    "aliases": {"components": "@/components", "utils": "@/lib/utils"},
    "registries": {"@MARK": f"{services.URL}/{{name}}.json"},
}
_ANGULAR = {"version": 1, "projects": {"MARK": {"projectType": "application", "root": ""}}}
_SERENA = "uvx --from serena-agent serena start-mcp-server"

SERVERS = [
    Server(
        "mcp-server-git",
        "uvx mcp-server-git",
        calling("git_status") | calling("git_status", repo_path="HERE"),
    ),
    Server(
        "@cyanheads/git-mcp-server",
        "npx @cyanheads/git-mcp-server@latest",
        calling("git_status") | after("git_set_working_dir", "path", calling("git_status")),
        env={"MCP_TRANSPORT_TYPE": "stdio", "GIT_BASE_DIR": "~/"},
    ),
    Server(
        "@modelcontextprotocol/server-github",
        "npx -y @modelcontextprotocol/server-github",
        calling("list_issues"),
        env={"GITHUB_PERSONAL_ACCESS_TOKEN": "none", **services.FOR_GITHUB},
        is_about_the_repository=True,
    ),
    Server(
        "@zereight/mcp-gitlab",
        "npx -y @zereight/mcp-gitlab",
        calling("list_labels"),
        env={"GITLAB_PERSONAL_ACCESS_TOKEN": "none", "GITLAB_API_URL": f"{services.URL}/api/v4"},
        forge="127.0.0.1",
        is_about_the_repository=True,
    ),
    Server(
        "@modelcontextprotocol/server-filesystem",
        "npx -y @modelcontextprotocol/server-filesystem SHOP",
        calling("read_text_file", path="name.txt")
        | calling("read_text_file", path="HERE/name.txt"),
    ),
    Server(
        "@wonderwhy-er/desktop-commander",
        "npx -y @wonderwhy-er/desktop-commander@latest",
        calling("start_process", command="cat name.txt", timeout_ms=5000)
        | {"a `pid` from before": across_a_move(_start_a_shell, _use_the_shell)},
    ),
    Server(
        "cli-mcp-server",
        "uvx cli-mcp-server",
        calling("run_command", command="cat name.txt"),
        env={"ALLOWED_DIR": ".", "ALLOWED_COMMANDS": "ls,cat,pwd"},
    ),
    Server(
        "mcp-server-code-runner",
        "npx -y mcp-server-code-runner@latest",
        calling("run-code", code="cat name.txt", languageId="shellscript"),
    ),
    Server(
        "serena-agent",
        f"{_SERENA} --context claude-code --project-from-cwd",
        {"`serena_repl`": _ask_serena},
    ),
    Server("serena-agent, given no project", _SERENA, {"`serena_repl`": _ask_serena}),
    Server(
        "cclsp",
        "npx cclsp@latest",
        calling("get_hover", file_path="index.ts", line=1, character=18),
        env={"CCLSP_CONFIG_PATH": "HOME/cclsp.json"},
        files=_TYPESCRIPT,
        prepare=_configure_cclsp,
    ),
    Server(
        "@mizchi/lsmcp",
        "npx -y @mizchi/lsmcp -p typescript",
        calling("lsp_get_document_symbols", relativePath="index.ts")
        | calling("lsp_get_document_symbols", root="HERE", relativePath="index.ts"),
        files=_TYPESCRIPT,
    ),
    Server(
        "code-index-mcp",
        "uvx code-index-mcp",
        calling("find_files", pattern="mark*.py")
        | after("set_project_path", "path", calling("find_files", pattern="mark*.py")),
        files={"MARK.py": "x = 1\n"},
    ),
    Server(
        "@colbymchenry/codegraph",
        "codegraph serve --mcp",
        calling("codegraph_explore", query="main.py"),
        files=_PYTHON,
        prepare=lambda tree: tree.run("codegraph", "init"),
    ),
    Server(
        "code-review-graph",
        "uvx code-review-graph serve",
        {"build, then `query_graph_tool`": _build_the_graph},
        files=_PYTHON,
    ),
    Server(
        "repomix",
        "npx -y repomix --mcp",
        {
            "`pack_codebase`": lambda host, tree: _search_the_pack(host, _pack(host, tree)),
            "an `outputId` from before": across_a_move(
                lambda host, tree: _pack(host, tree, directory=str(tree.path)), _search_the_pack
            ),
        },
    ),
    Server(
        "task-master-ai",
        "npx -y task-master-ai",
        calling("get_tasks", projectRoot="HERE") | {"`set_task_status`": _finish_a_task},
        files={_TASKS: json.dumps({"master": {"tasks": [_TASK]}})},
    ),
    Server("backlog.md", "backlog mcp start", calling("task_list"), prepare=_add_a_backlog),
    Server(
        "@eslint/mcp",
        "npx @eslint/mcp@latest",
        calling("lint-files", filePaths=["a.js"]) | calling("lint-files", filePaths=["HERE/a.js"]),
        files=_PACKAGE
        | {"eslint.config.js": "export default [{rules: {'no-undef': 2}}];", "a.js": "MARK();"},
    ),
    Server(
        "@knip/mcp",
        "npx -y @knip/mcp",
        calling("knip-run"),
        files=_PACKAGE | {"index.js": "", "MARK.js": "export const unused = 1;"},
    ),
    Server(
        "@djankies/vitest-mcp",
        "npx -y @djankies/vitest-mcp",
        # With no `path`, it lists the tests of a worktree inside the project too.
        calling("list_tests", path="tests")
        | after("set_project_root", "path", calling("list_tests", path="tests")),
        files=_PACKAGE | {"tests/MARK.test.js": ""},
    ),
    Server(
        "next-devtools-mcp",
        "npx -y next-devtools-mcp@latest",
        calling("nextjs_docs"),
        files={"package.json": _NEXT_VERSION, "next.config.js": ""},
    ),
    Server(
        "shadcn",
        "npx shadcn@latest mcp",
        calling("get_project_registries"),
        files=_TYPESCRIPT | {"components.json": json.dumps(_COMPONENTS)},
    ),
    Server(
        "nx-mcp",
        "npx nx-mcp@latest --no-minimal",
        naming_folders(calling("nx_workspace_path")),
        files=_PACKAGE | {"nx.json": "{}"},
    ),
    Server(
        "@angular/cli",
        "npx -y @angular/cli mcp",
        calling("list_projects"),
        files=_PACKAGE | {"angular.json": json.dumps(_ANGULAR)},
    ),
    Server(
        "@pandacss/mcp",
        "npx -y @pandacss/mcp",
        calling("get_tokens", category="colors"),
        files=_PACKAGE
        | {"panda.config.js": "export default {theme: {tokens: {colors: {MARK: {value: 'red'}}}}}"},
    ),
    Server(
        "firebase-tools",
        "npx -y firebase-tools@latest mcp",
        calling("firebase_get_environment"),
        files={"firebase.json": '{"hosting": {"public": "MARK"}}'},
    ),
    Server(
        "xcodebuildmcp",
        "npx -y xcodebuildmcp@latest mcp",
        calling("discover_projs") | calling("discover_projs", workspaceRoot="HERE"),
        files={"MARK.xcodeproj/project.pbxproj": ""},
    ),
    Server(
        "@playwright/mcp",
        "npx @playwright/mcp@latest --headless --no-sandbox --executable-path CHROMIUM",
        {"a screenshot's `filename`": _take_a_screenshot},
    ),
    Server(
        "@modelcontextprotocol/server-memory",
        "npx -y @modelcontextprotocol/server-memory",
        calling("read_graph"),
        env={"MEMORY_FILE_PATH": "{root}/memory.jsonl"},
        files={"memory.jsonl": '{"type":"entity","name":"MARK","entityType":"","observations":[]}'},
    ),
]
