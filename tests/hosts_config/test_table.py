import pytest

from mcp_here.hosts.known import known_hosts

MAC, WINDOWS = "Library/Application Support", "AppData/Roaming"


def files(name, system="linux"):
    return known_hosts(system)[name].server_files()


@pytest.mark.parametrize(
    ("name", "folders", "file"),
    [
        ("claude-code", [""] * 3, ".claude.json"),
        ("codex", [".codex"] * 3, "config.toml"),
        ("gemini", [".gemini"] * 3, "settings.json"),
        ("opencode", [".config"] * 3, "opencode/opencode.json"),
        ("vscode", [".config", MAC, WINDOWS], "Code/User/mcp.json"),
        ("vscode-insiders", [".config", MAC, WINDOWS], "Code - Insiders/User/mcp.json"),
        ("copilot", [".copilot"] * 3, "mcp-config.json"),
        ("qwen", [".qwen"] * 3, "settings.json"),
        ("kilo", [".config"] * 3, "kilo/kilo.json"),
        ("crush", [".config"] * 3, "crush/crush.json"),
        ("continue", [".continue"] * 3, "mcpServers/mcp-here.yaml"),
        ("cursor", [".cursor"] * 3, "mcp.json"),
        ("zed", [".config/zed", ".config/zed", f"{WINDOWS}/Zed"], "settings.json"),
        ("windsurf", [".config", ".config", WINDOWS], "devin/mcp_config.json"),
        ("cline", [".cline"] * 3, "data/settings/cline_mcp_settings.json"),
        ("claude-desktop", [".config", MAC, WINDOWS], "Claude/claude_desktop_config.json"),
    ],
)
def test_each_host_has_a_file_on_each_system(name, folders, file, home):
    found = [files(name, system) for system in ("linux", "darwin", "win32")]
    assert found == [[home / folder / file] for folder in folders]


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
        ("opencode", "OPENCODE_CONFIG", ""),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("kilo", "KILO_CONFIG_DIR", "kilo.json"),
        ("kilo", "KILO_CONFIG", ""),
        ("crush", "CRUSH_GLOBAL_CONFIG", "crush.json"),
        ("continue", "CONTINUE_GLOBAL_DIR", "mcpServers/mcp-here.yaml"),
        ("vscode", "VSCODE_APPDATA", "Code/User/mcp.json"),
        ("vscode", "VSCODE_PORTABLE", "user-data/User/mcp.json"),
        ("zed", "XDG_CONFIG_HOME", "zed/settings.json"),
        ("cline", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", ""),
    ],
)
def test_a_hosts_own_variable_moves_its_file(name, variable, file, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert files(name) == [tmp_path / "moved" / file]


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("windsurf", ".codeium/windsurf"),
        ("claude-desktop", "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"),
    ],
)
def test_the_folder_that_exists_is_the_one_in_use(name, folder, home):
    assert not known_hosts("win32")[name].installed
    (home / folder).mkdir(parents=True)
    assert known_hosts("win32")[name].installed
    assert [file.parent for file in files(name, "win32")] == [home / folder]


def test_opencode_reads_every_file_that_exists(home):
    folder = home / ".config/opencode"
    folder.mkdir(parents=True)
    (folder / "opencode.jsonc").touch()
    assert files("opencode") == [folder / "opencode.jsonc"]
    (folder / "opencode.json").touch()
    (folder / "config.json").touch()
    assert len(files("opencode")) == 3
