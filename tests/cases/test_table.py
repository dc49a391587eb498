"""Situations and their right outcomes, on every face and in both eras.

There are two clones, `shop` and `blog`, and the server is launched in `shop` unless a row says
otherwise. `then("blog")` says that all five tools of `world.TOOLS` land in `blog`; a keyword gives
one tool another outcome. Each is checked cold and then warm, so every change meets a warm cache.
"""

import pytest
from cases.world import FACES, AsBare, World, do, held, then
from support.wire import SILENT

FAILED = {"code": -32603, "message": "no"}
WRITES = "commit", "create_issue"
GONE = held(saying="no longer exists")


def only_reads(folder, *others, note, edit=None):
    """Reads go to the likeliest project, with a note. Writes are held, and offered each of them."""
    offers = held(folder, *others)
    return then(folder, commit=offers, create_issue=offers, edit=edit or AsBare(folder), note=note)


def may_be_in(*worktrees):
    return then("shop", commit=held("shop", *worktrees), note=worktrees[0])


TABLE = {
    # Worktrees that no host shows.
    "an unseen worktree, under roots": [
        *(do.launch(roots=["shop"]), then("shop")),
        *(do.worktree("fix"), may_be_in("fix")),
        then(held("shop", "fix"), {"repo_path": "."}, only=["commit"]),
        *(do.git("shop", "worktree", "remove", "../fix"), then("shop")),
    ],
    "an unseen worktree, with only the launch folder": [
        *(do.worktree("fix"), do.launch(), may_be_in("fix")),
        *(do.delete("fix"), then("shop")),
    ],
    "an unseen worktree, under Codex": [
        *(do.worktree("fix"), do.launch("/", host="codex-mcp-client")),
        *(do.codex_in("shop"), may_be_in("fix")),
        *(do.codex_in("fix"), then("fix")),
    ],
    "an unseen worktree, though the hook says the main checkout": [
        *(do.worktree("fix"), do.launch(roots=["shop"], host="claude-code")),
        *(do.shell_in("shop"), may_be_in("fix")),
        *(do.shell_in("fix"), then("fix")),
    ],
    "a worktree that the host is in, or a chosen checkout, leaves no doubt": [
        *(do.worktree("fix"), do.worktree("other"), do.launch(roots=["fix"]), then("fix")),
        *(do.roots(["shop"]), do.choose("shop"), then("shop")),
    ],
    "nor does a configured one": [
        *(do.worktree("fix"), do.launch("blog", MCP_HERE_PROJECT="shop"), then("shop")),
    ],
    "among open worktrees, the launch folder's wins": [
        *(do.worktree("hotfix"), do.launch(roots=["hotfix", "shop"]), may_be_in("hotfix")),
    ],
    "and is certain if it is a linked one": [
        *(do.worktree("hotfix"), do.launch("hotfix", roots=["shop", "hotfix"]), then("hotfix")),
    ],
    # Clues that get lost.
    "roots come late": [
        *(do.launch(roots=["blog"]), then("blog")),
        *(do.roots(["blog"], after=3.3), then("blog")),
    ],
    "roots come late the first time": [
        *(do.launch(roots=[]), do.roots(["blog"], after=3.3), then("blog", only=["edit", *WRITES])),
    ],
    "roots fail, or turn empty": [
        *(do.launch(roots=["blog"]), then("blog")),
        *(do.roots(FAILED), only_reads("blog", note="did not say", edit=held())),
        *(do.roots([]), only_reads("blog", note=None, edit=held())),
        *(do.choose("blog"), then("blog")),
        *(do.roots(["shop"]), then("shop")),
    ],
    "roots fail after they named the launch folder": [
        *(do.launch(roots=["shop"]), then("shop")),
        *(do.roots(FAILED), only_reads("shop", note="did not say")),
    ],
    "roots turn useless": [
        *(do.launch(roots=["blog"], CLAUDE_PROJECT_DIR="shop"), then("blog")),
        *(do.roots(["/"]), only_reads("blog", note="did not say", edit=held())),
        *(do.roots(["/no/such/disk"]), only_reads("blog", note=None, edit=held())),
    ],
    "roots that never worked leave the launch folder": [
        *(do.launch(roots=FAILED), then("shop"), do.roots([]), then("shop")),
    ],
    "Codex leaves out its folder": [
        *(do.launch(host="codex-mcp-client"), do.codex_in("blog"), then("blog")),
        *(do.codex_in(None), only_reads("blog", note="did not say", edit=held())),
    ],
    "the open folder is renamed": [
        *(do.launch(roots=["blog"]), then("blog")),
        *(do.rename("blog", "blog2"), then(GONE)),
        *(do.roots(["blog2"]), then("blog2")),
    ],
    "Codex's folder is renamed": [
        *(do.launch(host="codex-mcp-client"), do.codex_in("blog"), then("blog")),
        *(do.rename("blog", "blog2"), then(GONE)),
    ],
    "it was renamed before the first call": [
        *(do.launch(roots=["blog"]), do.rename("blog", "blog2"), then(GONE)),
    ],
    "its parent is deleted": [
        *(do.clone("old/site"), do.launch(roots=["old/site"]), then("old/site")),
        *(do.delete("old"), then(GONE)),
    ],
    "the launch folder is renamed, and another clone takes its name": [
        *(do.launch(), then("shop"), do.rename("shop", "shop2")),
        *(do.clone("shop", of="else/thing"), then("shop2")),
    ],
    "a removed worktree leaves its folder inside the main checkout": [
        *(do.worktree("shop/trees/fix"), do.launch(roots=["shop/trees/fix"])),
        *(then("shop/trees/fix"), lambda world: world.path("shop/trees/fix/.git").unlink()),
        then(GONE),
    ],
    "a worktree gives way to another clone": [
        *(do.worktree("fix"), do.launch(roots=["fix"]), then("fix")),
        *(do.git("shop", "worktree", "remove", "../fix"), then(GONE)),
        *(do.clone("fix", of="else/thing"), then("fix")),
    ],
    "a worktree is moved, and then repaired": [
        *(do.worktree("fix"), do.launch(roots=["shop"], host="claude-code")),
        *(do.rename("fix", "moved"), do.shell_in("moved"), then(held(), only=["commit", "edit"])),
        *(do.git("moved", "worktree", "repair"), then("moved")),
    ],
    "the host's folder is on another disk": [
        *(do.launch(roots=["/no/such/disk/shop"]), then("shop")),
        *(do.roots(["/no/such/disk/blog"]), only_reads("shop", note="not on this machine")),
    ],
    "and only shares a word with ours": [
        *(do.launch(roots=["/no/such/shop/blog"]), only_reads("shop", note="not on this machine")),
    ],
    # Several candidates.
    "a plain folder beside the project is no rival": [
        *(
            lambda world: world.path("notes").mkdir(),
            do.launch(roots=["notes", "shop"]),
            then("shop"),
        ),
    ],
    "several repositories are open": [
        *(do.launch(roots=["blog", "shop"]), only_reads("shop", "blog", note="blog")),
    ],
    "and the user can be asked": [
        *(do.launch(roots=["shop", "blog"], pick="blog"), then("shop", only=["status"])),
        then("blog", only=[*WRITES, "list_issues", "edit"]),
    ],
    "and none holds the launch folder": [
        *(do.clone("api"), do.launch(roots=["api", "blog"]), then(held(saying="Several projects"))),
    ],
    "and one of them is renamed": [
        *(do.launch(roots=["shop", "blog"]), then("shop", only=["status"])),
        do.rename("blog", "blog2"),
        only_reads("shop", note="blog"),
    ],
    "Claude Code's first root is its current one": [
        *(do.launch(roots=["blog", "shop"], host="claude-code"), then("blog")),
        *(do.rename("blog", "blog2"), then(GONE)),
    ],
    "a fork": [
        do.git("shop", "remote", "add", "upstream", "https://github.com/big/shop"),
        do.launch(),
        then("shop", list_issues="big/shop", create_issue=held("big/shop", "acme/shop")),
    ],
    "the shell is in a clone that the host did not open": [
        *(do.launch(roots=["shop"], host="claude-code"), do.shell_in("blog")),
        then(held("blog", "shop"), only=["commit", "create_issue"]),
        then(held(), only=["edit"]),
    ],
    "Zed's launch folder is its own": [
        *(do.launch(host="Zed"), only_reads("shop", note="started in")),
        *(do.choose("blog"), then("blog")),
    ],
    "goose names its folder": [do.launch(), do.goose_in("blog"), then("blog")],
    # What the user or the call says.
    "a choice ends for good when the host moves": [
        *(do.save("blog"), do.launch(roots=["shop"]), do.choose("blog"), then("blog")),
        *(do.worktree("fix"), do.roots(["fix"]), then("fix")),
        *(do.roots(["shop"]), may_be_in("fix")),
    ],
    "but not when a sub-agent does": [
        *(do.save("blog"), do.worktree("fix"), do.launch(roots=["shop"], host="claude-code")),
        *(do.shell_in("shop"), do.choose("blog"), do.shell_in("fix"), then("fix")),
        *(do.shell_in("shop"), then("blog")),
    ],
    "nor when a root is added": [
        *(do.save("blog"), do.clone("api"), do.launch(roots=["shop"]), do.choose("blog")),
        *(do.roots(["shop", "api"]), then("blog")),
    ],
    "the latest choice counts, wherever the shell was": [
        *(do.save("blog"), do.clone("api"), do.launch(roots=["shop", "api"], host="claude-code")),
        *(do.shell_in("api"), do.choose("blog"), do.shell_in("shop"), then("blog")),
        *(do.choose("api"), do.shell_in("api"), then("api")),
    ],
    "a stated repository does not follow a choice of another open project": [
        *(do.launch(roots=["shop", "blog"], GH_REPO="acme/shop"), do.choose("blog"), then("blog")),
    ],
    "a choice is for one Codex thread": [
        *(do.save("blog"), do.launch(host="codex-mcp-client"), do.codex_in("shop")),
        *(do.choose("blog"), do.codex_in("shop", thread="two"), then("shop")),
        *(do.codex_in("shop"), then("blog")),
    ],
    "a choice outranks the variables": [
        do.save("blog"),
        *(do.launch(MCP_HERE_PROJECT="shop", MCP_HERE_REPO="acme/shop"), then("shop")),
        *(do.choose("blog"), then("blog")),
    ],
    "a saved name stands for its folder": [
        *(do.save("blog"), do.worktree("fix"), do.launch(roots=["shop"])),
        then("blog", {"repo_path": "blog"}, only=["status", "commit"]),
        do.delete("blog"),
        then(held(saying="does not exist"), {"repo_path": "blog"}, only=["status", "commit"]),
    ],
}


@pytest.fixture(params=FACES)
def world(request, era, connect, tmp_path):
    world = World(tmp_path.resolve(), request.param, era, connect)
    world.clone("shop")
    world.clone("blog")
    return world


@pytest.mark.parametrize("situation", TABLE)
def test_the_outcome_is_right(situation, world):
    for step in TABLE[situation]:
        step(world)


@pytest.mark.parametrize("era", ["2025-11-25"])
def test_a_host_that_falls_silent_gets_no_write(world):
    world.launch(roots=["blog"])
    world.expect("blog")
    world.roots(SILENT)
    result = world.host.call("get_working_directory" if world.face == "serve" else "create_issue")
    assert "did not say" in result["content"][0]["text"]
    assert world.face == "serve" or result["isError"]
