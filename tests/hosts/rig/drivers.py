"""One driver per host: its user-scope configuration, environment and command line."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .scenario import SERVER_NAME, Json, Scenario

PROMPT = "Run the scripted steps."
DUMMY_KEY = "dummy-key-for-the-mock-model"


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    home_files: dict[str, str]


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


DRIVERS: dict[str, Callable[[Scenario, str], Launch]] = {
    driver.__name__: driver for driver in (claude, codex, gemini, opencode)
}
