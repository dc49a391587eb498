"""A scripted model: makes each step's tool call in turn, then says "done".

Speaks just enough of four streaming APIs, chosen by request path.
"""

from __future__ import annotations

import json
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from .scenario import FIRST_CALL_FILE, Json, Step

FINAL_TEXT = "done"


def flatten(content: Any) -> str:
    """The text of a tool result given as a string or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(block.get("text") or json.dumps(block) for block in content)
    return content if isinstance(content, str) else json.dumps(content)


class Api(ABC):
    mcp_prefix: str

    def name(self, step: Step) -> str:
        return self.mcp_prefix.format(step.server) + step.tool if step.kind == "mcp" else step.tool

    def offers_tools(self, request: Json) -> bool:
        """False for side requests, such as those that ask for a title."""
        return bool(request.get("tools"))

    @abstractmethod
    def results(self, request: Json) -> Iterator[str]:
        """The tool results in the conversation, oldest first."""

    @abstractmethod
    def reply(self, request: Json, step: Step | None, call_id: str) -> Iterator[Json]:
        """The stream events for a tool call, or for the final text if step is None."""


class AnthropicMessages(Api):
    mcp_prefix = "mcp__{}__"

    def results(self, request: Json) -> Iterator[str]:
        for message in request["messages"]:
            if isinstance(message["content"], list):
                for block in message["content"]:
                    if block["type"] == "tool_result":
                        yield flatten(block.get("content", ""))

    def reply(self, request: Json, step: Step | None, call_id: str) -> Iterator[Json]:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": FINAL_TEXT}
        if step:
            block = {"type": "tool_use", "id": call_id, "name": self.name(step), "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "content": []}
        message_start = {**message, "model": request["model"], "usage": usage}
        stop = {"stop_reason": "tool_use" if step else "end_turn"}
        yield {"type": "message_start", "message": message_start}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": stop, "usage": usage}
        yield {"type": "message_stop"}


class OpenAIResponses(Api):
    mcp_prefix = "mcp__{}__"

    def tools(self, request: Json) -> Iterator[Json]:
        for holder in (request, *request["input"]):
            for tool in holder.get("tools") or []:
                yield from tool.get("tools", [tool])

    def offers_tools(self, request: Json) -> bool:
        return any(self.tools(request))

    def results(self, request: Json) -> Iterator[str]:
        for item in request["input"]:
            if item.get("type") in ("function_call_output", "custom_tool_call_output"):
                yield flatten(item["output"])

    def call(self, request: Json, step: Step) -> Json:
        arguments = json.dumps(step.arguments)
        if any(tool.get("name") == "exec" for tool in self.tools(request)):
            # Codex's code mode: the model reaches tools only by writing JavaScript.
            script = f"text(await tools[{json.dumps(self.name(step))}]({arguments}))"
            return {"type": "custom_tool_call", "name": "exec", "input": script}
        call = {"type": "function_call", "name": step.tool, "arguments": arguments}
        namespace = f"mcp__{step.server.replace('-', '_')}"
        return {**call, "namespace": namespace} if step.kind == "mcp" else call

    def reply(self, request: Json, step: Step | None, call_id: str) -> Iterator[Json]:
        content = [{"type": "output_text", "text": FINAL_TEXT}]
        item: Json = {"type": "message", "role": "assistant", "content": content}
        if step:
            item = {**self.call(request, step), "call_id": call_id}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        yield {"type": "response.created", "response": {"id": f"resp_{call_id}"}}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{call_id}", "usage": usage}}


class OpenAIChat(Api):
    mcp_prefix = "mcp__{}__"  # Qwen Code's, which hides tools until the model searches for them.

    @staticmethod
    def offered(request: Json, step: Step) -> str | None:
        """Each host has its own way to name a server's tools, and some leave the server out."""
        names = [tool["function"]["name"] for tool in request["tools"]]
        pattern = re.compile(f"(.*[_-])?{step.server.replace('-', '.')}[_-]+{step.tool}")
        found = list(filter(pattern.fullmatch, names))
        if step.tool in names and "tool_search" not in names:
            found.append(step.tool)
        return next(iter(found), None)

    def results(self, request: Json) -> Iterator[str]:
        return (flatten(m["content"]) for m in request["messages"] if m["role"] == "tool")

    def reply(self, request: Json, step: Step | None, call_id: str) -> Iterator[Json]:
        delta: Json = {"content": FINAL_TEXT}
        if step:
            name = self.offered(request, step) or self.name(step)
            function = {"name": name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": call_id, "type": "function", "function": function}
            delta = {"tool_calls": [call]}
        finish = "tool_calls" if step else "stop"
        yield {"id": call_id, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        yield {"id": call_id, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}


class Gemini(Api):
    mcp_prefix = "mcp_{}_"

    def results(self, request: Json) -> Iterator[str]:
        for content in request["contents"]:
            for part in content["parts"]:
                if "functionResponse" in part:
                    response = part["functionResponse"]["response"]
                    yield flatten(response.get("output", response))

    def reply(self, request: Json, step: Step | None, call_id: str) -> Iterator[Json]:
        part: Json = {"text": FINAL_TEXT}
        if step:
            call = {"id": call_id, "name": self.name(step), "args": step.arguments}
            part = {"functionCall": call}
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2},
        }


APIS: dict[str, Api] = {
    "/messages": AnthropicMessages(),
    "/responses": OpenAIResponses(),
    "/chat/completions": OpenAIChat(),
    ":streamGenerateContent": Gemini(),
}


class MockModel(ThreadingHTTPServer):
    """Serves on a free loopback port, in a background thread, from construction."""

    def __init__(self, steps: list[Step], before_last: Callable[[], None] = lambda: None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = steps
        self._before_last = before_last
        self.requests: list[Json] = []
        self.awaits_tools = False
        """Whether to say "done" until the steps' tools are offered. An editor is asked again."""
        self._results: dict[str | None, list[str]] = {step.agent: [] for step in steps}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def results(self) -> list[str]:
        """In the order of the steps."""
        unread = {agent: iter(results) for agent, results in self._results.items()}
        found = (next(unread[step.agent], None) for step in self.steps)
        return [result for result in found if result is not None]

    def _lacks_tools(self, request: Json) -> bool:
        steps = (step for step in self.steps if not step.is_offered_late)
        return not all(OpenAIChat.offered(request, step) for step in steps)

    def respond(self, api: Api, request: Json) -> Iterator[Json]:
        self.requests.append(request)
        step = None
        if api.offers_tools(request) and not (self.awaits_tools and self._lacks_tools(request)):
            opening = json.dumps(request.get("messages", [])[:1])
            agent = next((agent for agent in self._results if agent and agent in opening), None)
            script = [step for step in self.steps if step.agent == agent]
            # Keep each result as first seen: hosts may shorten old ones later.
            results, kept = list(api.results(request)), self._results.setdefault(agent, [])
            kept += results[len(kept) :]
            if len(results) < len(script):
                step = script[len(results)]
            if step and step is self.steps[-1]:
                self._before_last()
            if step:
                (Path.home() / FIRST_CALL_FILE).touch()
                copied = {k: re.search(v, "\n".join(kept)) for k, v in step.copied.items()}
                found = {name: match[0] for name, match in copied.items() if match}
                step = replace(step, arguments=step.arguments | found)
        return api.reply(request, step, f"call_{len(self.requests)}")


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_GET(self) -> None:
        """How far the script has got, for whoever drives an editor that does not exit."""
        if self.path != "/progress":
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([len(self.server.results), len(self.server.steps)]).encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for suffix, api in APIS.items() if path.endswith(suffix)), None)
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.respond(api, json.loads(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
