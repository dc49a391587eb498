"""Real servers, built on the SDK and served on loopback."""

import secrets
import socket
import threading
import time
from typing import Annotated

import anyio
import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.shared.auth import OAuthToken
from mcp_types import CreateMessageResult, SamplingMessage, TextContent, ToolAnnotations
from pydantic import BaseModel, Field


def header(name):
    return Field(json_schema_extra={"x-mcp-header": name})


class Name(BaseModel):
    name: str


def ask_name():
    return Elicit("Who are you?", Name)


def ask_model():
    message = SamplingMessage(role="user", content=TextContent(type="text", text="Hello?"))
    return Sample([message], max_tokens=10)


def forge(events, **options):
    """A server with one of each feature. `events` records what a caller cannot see."""
    server = MCPServer("forge", log_level=None, **options)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def list_issues(
        owner: Annotated[str, header("Owner")], repo: Annotated[str, header("Repo")]
    ) -> str:
        return f"issues of {owner}/{repo}"

    @server.tool()
    def mirror(text: Annotated[str, header("Text")], flag: Annotated[bool, header("Flag")]) -> str:
        return f"{text} {flag}"

    @server.tool(structured_output=False)
    def large(size: int) -> str:
        return "x" * size

    @server.tool()
    async def count(context: Context) -> str:
        for step in range(3):
            await context.report_progress(step, 3)
        return "counted"

    @server.tool()
    def greet(who: Annotated[Name, Resolve(ask_name)]) -> str:
        return f"Hello, {who.name}"

    @server.tool()
    def consult(reply: Annotated[CreateMessageResult, Resolve(ask_model)]) -> str:
        return reply.content.text

    @server.tool()
    async def change(context: Context) -> str:
        await context.notify_tools_changed()
        return "changed"

    @server.tool()
    async def wait() -> str:
        events.append("waiting")
        try:
            await anyio.sleep_forever()
        finally:
            events.append("cancelled")

    @server.resource("notes://{name}")
    def note(name: str) -> str:
        return f"note {name}"

    @server.prompt()
    def review(subject: str) -> str:
        return f"Review {subject}"

    return server


class Served:
    def __init__(self, *, port=0, authority=None, certificate=None, **transport):
        listener = socket.create_server(("127.0.0.1", port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        scheme = "https" if certificate else "http"
        self.url, self.events = f"{scheme}://127.0.0.1:{self.port}/mcp", []
        options = authority.options(self.url) if authority else {}
        app = forge(self.events, **options).streamable_http_app(**transport)
        config = uvicorn.Config(
            app, log_level="critical", timeout_graceful_shutdown=0.1, ssl_certfile=certificate
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def close(self):
        self._server.should_exit = True
        self._thread.join(20)


class Authority:
    """An authorization server for the SDK's OAuth routes, whose user agrees at once or never."""

    def __init__(self, *, registers=True):
        self.registers, self.requests = registers, []
        self.agrees, self.prompts, self.lifetime = True, 0, 3600
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    def options(self, url):
        auth = AuthSettings(
            issuer_url=url.removesuffix("/mcp"),
            resource_server_url=url,
            validate_token_resource=False,
            required_scopes=["issues"],
            client_registration_options=ClientRegistrationOptions(enabled=self.registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        return {"auth": auth, "auth_server_provider": self}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        self.prompts += 1
        self.requests.append(params)
        code, fields = secrets.token_hex(), {**params.model_dump(), "scopes": params.scopes or []}
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 60, **fields
        )
        outcome = {"code": code} if self.agrees else {"error": "access_denied"}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **outcome)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(client.client_id, code.scopes)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return self._issue(client.client_id, scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, client_id, scopes):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access[access] = AccessToken(token=access, client_id=client_id, scopes=scopes)
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client_id, scopes=scopes)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime)
