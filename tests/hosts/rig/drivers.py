"""One driver per host: its user-scope configuration, environment and command line."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from .scenario import SERVER_NAME, Json, Scenario

PROMPT = "Run the scripted steps."
DUMMY_KEY = "dummy-key-for-the-mock-model"


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    home_files: dict[str, str]
    user: list[str] = field(default_factory=list)
    """For an editor, the script that starts `argv` and does what a user would in its window."""


def merge(base: Json, extra: Json) -> Json:
    merged = dict(base)
    for key, value in extra.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if nested else value
    return merged


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(toml_pair(*pair) for pair in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def toml_pair(key: str, value: Any) -> str:
    return f"{toml_value(key)} = {toml_value(value)}"


def commands(scenario: Scenario) -> dict[str, list[str]]:
    return {**({SERVER_NAME: scenario.server} if scenario.server else {}), **scenario.more_servers}


def servers(scenario: Scenario, **extra: Any) -> Json:
    return {
        name: merge({"command": words[0], "args": words[1:], **extra}, scenario.server_entry)
        for name, words in commands(scenario).items()
    }


def claude(scenario: Scenario, model_url: str) -> Launch:
    state = {"mcpServers": servers(scenario, type="stdio")}
    allow = [step.tool for step in scenario.steps if step.kind == "builtin"]
    if scenario.approve:
        allow += [f"mcp__{name}" for name in (SERVER_NAME, *scenario.more_servers)]
    settings = {"permissions": {"allow": allow, "defaultMode": "default"}}
    return Launch(
        argv=["claude", "--print", PROMPT, *scenario.host_args],
        env={
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        home_files={
            ".claude.json": json.dumps(state),
            ".claude/settings.json": json.dumps(merge(settings, scenario.settings)),
        },
    )


def codex(scenario: Scenario, model_url: str) -> Launch:
    # Without `required`, Codex waits only about a second for the server's tools.
    options: Json = {"required": True}
    if scenario.approve:
        options["default_tools_approval_mode"] = "approve"
    provider = {"name": "mock", "base_url": f"{model_url}/v1", "env_key": "MOCK_API_KEY"}
    config = {
        "model_provider": "mock",
        "model_providers": {"mock": provider},
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": {"plugins": False, "apps": False, "daemon_updates": False},
        "mcp_servers": servers(scenario, **options),
    }
    lines = [toml_pair(*pair) for pair in merge(config, scenario.settings).items() if pair[1] != {}]
    return Launch(
        argv=["codex", "exec", "--skip-git-repo-check", *scenario.host_args, PROMPT],
        env={"MOCK_API_KEY": DUMMY_KEY},
        home_files={".codex/config.toml": "\n".join(lines) + "\n"},
    )


def gemini(scenario: Scenario, model_url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "model": {"name": "gemini-2.5-pro"},  # A fixed model avoids the routing request.
        "tools": {"allowed": [step.tool for step in scenario.steps if step.kind == "builtin"]},
        "mcpServers": servers(scenario, trust=scenario.approve),
    }
    return Launch(
        argv=["gemini", "--prompt", PROMPT, *scenario.host_args],
        env={"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": DUMMY_KEY},
        home_files={
            ".gemini/settings.json": json.dumps(merge(settings, scenario.settings)),
            ".gemini/trustedFolders.json": json.dumps({scenario.cwd: "TRUST_FOLDER"}),
        },
    )


def opencode(scenario: Scenario, model_url: str) -> Launch:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": DUMMY_KEY},
        "models": {"mock": {"tool_call": True}},
    }
    entries = {
        name: merge({"type": "local", "command": words}, scenario.server_entry)
        for name, words in commands(scenario).items()
    }
    config = {
        "model": "mock/mock",
        "provider": {"mock": provider},
        "enabled_providers": ["mock"],
        "autoupdate": False,
        "share": "disabled",
        "permission": {f"{SERVER_NAME}_*": "allow" if scenario.approve else "ask"},
        "mcp": entries,
    }
    return Launch(
        argv=["opencode", "run", *scenario.host_args, PROMPT],
        env={
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        },
        home_files={".config/opencode/opencode.json": json.dumps(merge(config, scenario.settings))},
    )


def kilo(scenario: Scenario, model_url: str) -> Launch:
    """A fork of opencode, with the same settings under other names."""
    base = opencode(scenario, model_url)
    env = {name.replace("OPENCODE", "KILO"): value for name, value in base.env.items()}
    [config] = base.home_files.values()
    return Launch(
        argv=["kilo", *base.argv[1:]],
        env={**env, "KILO_TELEMETRY_LEVEL": "off"},
        home_files={".config/kilo/kilo.json": config},
    )


def copilot(scenario: Scenario, model_url: str) -> Launch:
    config = {"mcpServers": servers(scenario, type="local", tools=["*"])}
    return Launch(
        argv=["copilot", "--prompt", PROMPT, "--allow-all-tools", *scenario.host_args],
        env={
            "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        },
        home_files={".copilot/mcp-config.json": json.dumps(config)},
    )


def cline(scenario: Scenario, model_url: str) -> Launch:
    name = "openai-compatible"
    model = {"provider": name, "apiKey": DUMMY_KEY, "model": "mock", "baseUrl": f"{model_url}/v1"}
    saved = {"settings": model, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    settings = {
        "providers": {"version": 1, "lastUsedProvider": name, "providers": {name: saved}},
        "global-settings": {"telemetryOptOut": True},
        "cline_mcp_settings": {"mcpServers": servers(scenario, type="stdio", timeout=60)},
    }
    return Launch(
        argv=["cline", "--act", "--auto-approve", "true", *scenario.host_args, PROMPT],
        env={"CLINE_NO_AUTO_UPDATE": "1"},
        home_files={f".cline/data/settings/{n}.json": json.dumps(s) for n, s in settings.items()},
    )


def qwen(scenario: Scenario, model_url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "mcpServers": servers(scenario, trust=scenario.approve),
    }
    return Launch(
        argv=["qwen", "--approval-mode", "yolo", "--prompt", PROMPT, *scenario.host_args],
        env={
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "OPENAI_MODEL": "mock",
        },
        home_files={".qwen/settings.json": json.dumps(merge(settings, scenario.settings))},
    )


def crush(scenario: Scenario, model_url: str) -> Launch:
    model = {"id": "mock", "name": "mock", "context_window": 200000, "default_max_tokens": 4000}
    provider = {"type": "openai-compat", "base_url": f"{model_url}/v1", "api_key": DUMMY_KEY}
    config = {
        "providers": {"mock": {**provider, "models": [model]}},
        "models": {size: {"provider": "mock", "model": "mock"} for size in ("large", "small")},
        "options": {"disable_provider_auto_update": True, "disable_metrics": True},
        "mcp": servers(scenario, type="stdio", timeout=60),
    }
    return Launch(
        argv=["crush", "run", "--quiet", *scenario.host_args, PROMPT],
        env={},
        home_files={".config/crush/crush.json": json.dumps(merge(config, scenario.settings))},
    )


def continue_cli(scenario: Scenario, model_url: str) -> Launch:
    model = {"name": "mock", "provider": "openai", "model": "mock", "apiKey": DUMMY_KEY}
    config = {
        "name": "rig",
        "version": "1.0.0",
        "schema": "v1",
        "mcpServers": [{"name": name, **entry} for name, entry in servers(scenario).items()],
        "models": [{**model, "apiBase": f"{model_url}/v1", "capabilities": ["tool_use"]}],
    }
    text = yaml.safe_dump(merge(config, scenario.settings), sort_keys=False)
    return Launch(
        argv=["cn", "--print", "--auto", *scenario.host_args, PROMPT],
        env={"CONTINUE_METRICS_ENABLED": "0", "CONTINUE_CLI_DISABLE_AUTO_UPDATE": "1"},
        home_files={".continue/config.yaml": text},
    )


def vscode(scenario: Scenario, model_url: str) -> Launch:
    """code-server, in headless Chromium. `host_args` may name the folder to open."""
    settings = {"chat.disableAIFeatures": False, "workbench.startupEditor": "none"}
    config = {"servers": servers(scenario, type="stdio")}
    return Launch(
        user=["node", str(Path(__file__).with_name("vscode_user.mjs")), model_url],
        argv=["code-server", *(scenario.host_args or [scenario.cwd])],
        env={},
        home_files={
            ".config/Code/User/mcp.json": json.dumps(config),
            ".config/Code/User/settings.json": json.dumps(merge(settings, scenario.settings)),
        },
    )


def zed(scenario: Scenario, model_url: str) -> Launch:
    """Zed, on a virtual screen. `host_args` may name the folder to open."""
    models = [{"name": "mock", "max_tokens": 200000}]
    provider = {"api_url": f"{model_url}/v1", "available_models": models}
    settings = {
        "auto_update": False,
        "auto_install_extensions": {"html": False},
        "telemetry": {"diagnostics": False, "metrics": False},
        "session": {"trust_all_worktrees": True},
        "language_models": {"openai_compatible": {"mock": provider}},
        "agent": {
            "default_model": {"provider": "mock", "model": "mock"},
            "tool_permissions": {"default": "allow" if scenario.approve else "confirm"},
        },
        "context_servers": servers(scenario),
    }
    return Launch(
        user=[sys.executable, str(Path(__file__).with_name("zed_user.py")), model_url, PROMPT],
        argv=["zed", "--foreground", *(scenario.host_args or [scenario.cwd])],
        env={"MOCK_API_KEY": DUMMY_KEY, "ZED_ALLOW_ROOT": "true", "ZED_ALLOW_EMULATED_GPU": "1"},
        home_files={
            ".config/zed/settings.json": json.dumps(merge(settings, scenario.settings)),
            ".config/zed/keymap.json": json.dumps([{"bindings": {"f9": "agent::NewThread"}}]),
        },
    )


DRIVERS: dict[str, Callable[[Scenario, str], Launch]] = {
    driver.__name__.removesuffix("_cli"): driver
    for driver in (
        *(claude, codex, gemini, opencode, copilot, cline, qwen, kilo, crush, continue_cli),
        *(vscode, zed),
    )
}
