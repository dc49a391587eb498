"""What we say about a call: to the model in its result, and to the user with `--verbose`."""

from mcp_here.proxy import wire
from mcp_here.proxy.filling.fill import other_repository
from mcp_here.proxy.filling.rules import Rules
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.judge import Verdict
from mcp_here.proxy.wire import Members, Message


def noted(
    call: Call, verdict: Verdict, rules: Rules, response: Message, result: Members
) -> Members:
    """The changes to a response that say what was filled, or which repository is the current."""
    note = verdict.note
    if verdict.finding and verdict.plan.names and (not result or wire.value(result.get("isError"))):
        hint = other_repository(rules, verdict.plan, call.arguments(), verdict.finding)
        note = f"{note} {hint or ''}".strip()
    if not note:
        return {}
    if (content := wire.items(result.get("content"))) is not None:
        return {"result": {**result, "content": [*content, {"type": "text", "text": note}]}}
    if error := response.part("error"):
        return {"error": {**error, "message": f"{wire.value(error.get('message'))} {note}"}}
    return {}


def explanation(call: Call, verdict: Verdict) -> str:
    lead = verdict.finding and verdict.finding.lead
    parts = [f"{lead.label} (from {lead.clue.origin})" if lead else "no project"]
    parts += [f"{name}={value}" for name, value in verdict.values.items()]
    parts += [f"{name} is not filled: {why}" for name, why in verdict.plan.passed_over.items()]
    return f"{call.tool or call.message.method}: {'; '.join(parts)}"
