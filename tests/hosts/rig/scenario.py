"""What to run, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

SERVER_NAME = "rig"
FIRST_CALL_FILE = "first-call"
"""It appears in the scratch HOME when the model makes its first call."""


@dataclass(frozen=True)
class Step:
    """One tool call that the mock model makes."""

    tool: str
    arguments: Json = field(default_factory=dict)
    kind: Literal["mcp", "builtin"] = "mcp"
    """`mcp`: a tool of the server under test. `builtin`: one of the host's own."""
    agent: str | None = None
    """For a sub-agent's step, the prompt that the sub-agent is started with."""
    server: str = SERVER_NAME
    copied: dict[str, str] = field(default_factory=dict)
    """Further arguments, each the first match of a pattern in the earlier results."""
    is_offered_late: bool = False
    """Whether the model starts without this tool."""


@dataclass(frozen=True)
class Scenario:
    host: str
    server: list[str]
    """Its command, with absolute paths. Empty to configure none."""
    cwd: str
    steps: list[Step]
    host_args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    """Added to the host's otherwise minimal environment."""
    settings: Json = field(default_factory=dict)
    """Merged into the host's user settings."""
    server_entry: Json = field(default_factory=dict)
    """Merged into the server's entry in the host's MCP configuration."""
    home_files: dict[str, str] = field(default_factory=dict)
    """Extra files, by path relative to the scratch HOME."""
    approve: bool = True
    """Whether the server's tools are approved in advance."""
    setup: list[list[str]] = field(default_factory=list)
    """Commands run in the scratch HOME before the host starts. Each must succeed."""
    teardown: list[list[str]] = field(default_factory=list)
    """The same, after it has exited."""
    more_servers: dict[str, list[str]] = field(default_factory=dict)
    """Their commands, by name."""
    second_copy: list[Step] = field(default_factory=list)
    """The steps of another copy of the host, which runs before the first one's last step."""
    home: str | None = None
    """A scratch HOME that outlasts the run, for a host that is launched twice."""
    timeout: float = 240


@dataclass(frozen=True)
class Outcome:
    results: list[str]
    """The result of each completed step, as the model received it."""
    requests: list[Json]
    """Every request body that the host sent to the model."""
    exit_code: int | None
    """None if the host timed out."""
    output: str
    printed_around: list[str]
    """The output of each set-up command, then of each teardown command."""
    second_results: list[str]
