"""The client that the conformance suite runs: a small host, and its user, before `wrap --url`.

The suite gives the server's URL as the last argument, and the rest in the environment.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from support.command import MCP_HERE, mcp_here
from support.wire import Wire

DOCUMENT = "https://conformance-test.local/client-metadata.json"  # Compared, and never fetched.
BROWSER = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"


class Host(Wire):
    @property
    def capabilities(self):
        return {"elicitation": {"form": {}}}

    def _answer(self, request):
        if request["method"] != "elicitation/create":
            return super()._answer(request)
        fields = request["params"]["requestedSchema"]["properties"]
        defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
        return {"action": "accept", "content": defaults}


def client_options(url):
    """What the scenario's user would give, with --issuer if signing in asks for it."""
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    if scenario == "auth/pre-registration":
        context = json.loads(os.environ["MCP_CONFORMANCE_CONTEXT"])
        os.environ["APP_SECRET"] = context["client_secret"]
        options = ["--client-id", context["client_id"], "--client-secret-env", "APP_SECRET"]
    elif scenario == "auth/basic-cimd":
        options = ["--client-metadata-url", DOCUMENT]
    else:
        return []
    advice = mcp_here("wrap", "--url", url, *options, "--sign-in").stderr
    return options + re.findall(r"add (--issuer \S+)", advice)[0].split()


def main(url):
    browser = Path.home() / "browser.py"
    browser.write_text(BROWSER)
    os.environ["BROWSER"] = f"{shlex.join([sys.executable, str(browser)])} %s"
    with Host([*MCP_HERE, "wrap", "--url", url, *client_options(url)]) as host:
        hello = {"protocolVersion": host.era, "capabilities": host.capabilities}
        ask(host, "initialize", {**hello, "clientInfo": {"name": "host", "version": "1"}})
        host.send({"method": "notifications/initialized"})
        for tool in ask(host, "tools/list").get("tools", []):
            arguments = dict.fromkeys(tool["inputSchema"].get("required", []), 1)
            ask(host, "tools/call", {"name": tool["name"], "arguments": arguments})


def ask(host, method, params=None):
    response = host.request(method, params)
    if "error" in response:
        sys.exit(response["error"]["message"])
    return response["result"]


if __name__ == "__main__":
    main(sys.argv[-1])
