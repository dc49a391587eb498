"""`mcp-here wrap --url` as a process, between real clients and real servers."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import CreateMessageResult, ElicitResult, ListRootsResult, Root, TextContent
from proxy.http.real import Served
from support.command import MCP_HERE, mcp_here
from support.waiting import eventually

pytestmark = pytest.mark.anyio
ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def server():
    with closing(Served()) as served:
        yield served


@pytest.fixture
def wrap(repo):
    def parameters(url, *options):
        command, *arguments = [*MCP_HERE, "wrap", "--url", url, *options]
        return StdioServerParameters(
            command=command, args=arguments, cwd=repo.path, env=dict(os.environ)
        )

    return parameters


async def elicit(context, params):
    return ElicitResult(action="accept", content={"name": "Ada"})


async def sample(context, params):
    content = TextContent(type="text", text="Hi")
    return CreateMessageResult(role="assistant", content=content, model="test")


async def outcome(step):
    try:
        return (await step).model_dump()
    except MCPError as error:
        return error.error.model_dump()


async def tour(target, mode, calls):
    """Everything that a client sees as it uses a server's features."""
    seen = []

    async def progress(*report):
        seen.append(report)

    client = Client(target, mode=mode, elicitation_callback=elicit, sampling_callback=sample)
    async with client:
        seen += [client.protocol_version, client.server_info, client.instructions]
        seen.append([tool.name for tool in (await client.list_tools()).tools])
        seen.append(await outcome(client.list_prompts()))
        seen.append(await outcome(client.list_resource_templates()))
        seen.append(await outcome(client.read_resource("notes://caf\xe9")))
        seen.append(await outcome(client.read_resource("missing://resource")))
        seen.append(await outcome(client.get_prompt("review", {"subject": "this"})))
        for name, arguments in calls:
            seen.append(
                await outcome(client.call_tool(name, arguments, progress_callback=progress))
            )
    return seen


@ERAS
@pytest.mark.parametrize("json_response", [False, True])
async def test_the_sdks_server_behaves_as_it_does_directly(keep, wrap, mode, json_response):
    url = keep(Served(json_response=json_response)).url
    calls = [
        ("list_issues", {"owner": "other", "repo": "thing"}),
        ("mirror", {"text": " \u4e16\u754c\n", "flag": False}),
        ("mirror", {}),
        *[(name, {}) for name in ["count", "greet", "consult", "missing"]],
    ]
    wrapped = await tour(wrap(url), mode, calls)
    assert wrapped == await tour(url, mode, calls)
    assert "issues of other/thing" in str(wrapped)


@ERAS
async def test_filled_values_reach_the_body_and_the_headers(server, wrap, mode):
    async with Client(wrap(server.url), mode=mode) as client:
        issues = await client.call_tool("list_issues", {})
        large = await client.call_tool("large", {"size": 5_000_000})
    assert issues.content[0].text == "issues of acme/widgets"
    assert len(large.content[0].text) == 5_000_000


@ERAS
async def test_a_cancelled_call_stops_on_the_server(server, wrap, mode):
    server.events.clear()
    async with Client(wrap(server.url), mode=mode) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "wait", {})
            await anyio.to_thread.run_sync(eventually, lambda: server.events)
            tasks.cancel_scope.cancel()
        await anyio.to_thread.run_sync(eventually, lambda: "cancelled" in server.events)
        assert not (await client.call_tool("count", {})).is_error


async def test_a_subscription_hears_of_changes(server, wrap):
    async with Client(wrap(server.url)) as client, client.listen(tools_list_changed=True) as events:
        await client.call_tool("change", {})
        with anyio.fail_after(20):
            assert "ToolsListChanged" in repr(await anext(aiter(events)))


@ERAS
async def test_calls_work_again_after_the_server_restarts(keep, wrap, mode):
    first = keep(Served())
    async with Client(wrap(first.url), mode=mode) as client:
        await client.call_tool("list_issues", {})
        first.close()
        with pytest.raises(MCPError, match="Cannot connect"):
            await client.call_tool("list_issues", {})
        keep(Served(port=first.port))
        issues = await client.call_tool("list_issues", {})
    assert issues.content[0].text == "issues of acme/widgets"


def test_an_unset_variable_stops_the_command(server):
    done = mcp_here("wrap", "--url", server.url, "--bearer-env", "NO_SUCH_TOKEN")
    assert (done.returncode, done.stdout) == (1, "")
    assert "NO_SUCH_TOKEN" in done.stderr


@pytest.fixture
def everything():
    """The URL of `@modelcontextprotocol/server-everything`."""
    folder = os.environ.get("HOSTRIG_BIN") or Path(__file__).parents[2] / "hosts/node_modules/.bin"
    program = shutil.which("mcp-server-everything", path=folder)
    assert program, f"server-everything is not installed in {folder}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # It has no option to listen on loopback alone.
    patch = "import{Server}from'net';const{listen}=Server.prototype;Server.prototype.listen="
    patch += "function(port,done){return(listen.call(this,port,'127.0.0.1',done))}"
    variables = {"PORT": str(port), "NODE_OPTIONS": f"--import=data:text/javascript,{patch}"}

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program, "streamableHttp"], env=os.environ | variables) as process:
        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()


@pytest.mark.hosts
@ERAS
async def test_server_everything_behaves_as_it_does_directly(everything, wrap, mode):
    calls = [
        ("echo", {"message": "h\xe9llo"}),
        ("get-sum", {"a": 1, "b": 2.5}),
        ("get-tiny-image", {}),
        ("get-annotated-message", {"messageType": "error", "includeImage": True}),
        ("get-structured-content", {"location": "Chicago"}),
        ("get-resource-links", {"count": 2}),
        ("trigger-long-running-operation", {"duration": 0.3, "steps": 3}),
        ("trigger-sampling-request", {"prompt": "Hello?"}),
        ("trigger-elicitation-request", {}),
    ]
    wrapped = await tour(wrap(everything), mode, calls)
    assert wrapped == await tour(everything, mode, calls)
    assert "Ada" in str(wrapped)


@pytest.mark.hosts
@pytest.mark.parametrize("options", [[], ["--roots"]])
async def test_server_everything_gets_roots_only_if_they_are_offered(
    everything, wrap, repo, options
):
    async def roots(context):
        return ListRootsResult(roots=[Root(uri=repo.path.as_uri())])

    async with Client(wrap(everything, *options), list_roots_callback=roots) as client:
        answer = json.dumps(await outcome(client.call_tool("get-roots-list", {})))
    assert ("faf:repo=github.com/acme/widgets" in answer) == bool(options)
    assert repo.path.parent.name not in answer
