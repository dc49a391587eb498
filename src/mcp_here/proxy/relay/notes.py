"""What we say about a call: to the model in its result, and to the user with `--verbose`."""

from msgspec import Raw

from mcp_here.hosts.asking import Connection
from mcp_here.nested import text
from mcp_here.proxy import wire
from mcp_here.proxy.decision import Decision
from mcp_here.proxy.filling.remarks import on_another_project
from mcp_here.proxy.policy import Policy
from mcp_here.proxy.relay.call import Call
from mcp_here.proxy.relay.catalog import Catalog
from mcp_here.proxy.relay.child import Child
from mcp_here.proxy.wire import Members, Message
from mcp_here.text import printable
from mcp_here.tools.structured import NOTE_KEY, with_note

_MOST_REMEMBERED = 1000
_NULL = Raw(b"null")


class Notes:
    def __init__(self, policy: Policy, connection: Connection, catalog: Catalog) -> None:
        self._policy = policy
        self._connection = connection
        self._catalog = catalog
        self._child: Child | None = None
        """Where the latest call ran."""
        self._filled: set[str] = set()
        """The values that the model has seen us fill, and may copy into later calls."""

    def add(
        self, call: Call, decision: Decision, child: Child, response: Message, result: Members
    ) -> Members:
        """The changes to a tool's response."""
        notes = self._about_project(call, decision, result)
        # A task's result comes later, and has no room for a note yet.
        has_room = "content" in result or "error" in response.fields
        if has_room and child is not self._child:
            notes.append(self._about_move(child))
        if has_room:
            notes += self._catalog.take_news()
        if not (note := "\n".join(filter(None, notes))):
            return {}
        if content := wire.appended(result.get("content"), {"type": "text", "text": note}):
            changes: Members = {"content": content}
            structured = result.get("structuredContent")
            if structured and self._connection.sender_of(call.meta).habits.hides_text:
                changes["structuredContent"] = _with_note(structured, note)
            return {"result": result | changes}
        if error := response.part("error"):
            return {"error": {**error, "message": f"{wire.value(error.get('message'))} {note}"}}
        return {}

    def _about_project(self, call: Call, decision: Decision, result: Members) -> list[str]:
        agent, notes, standing = decision.agent, [decision.report], list(decision.doubts)
        if agent is None:
            return []
        if not decision.values:
            rules, has_failed = self._policy.rules, wire.has_failed(result)
            for group in decision.plan.recognised:
                given = dict(call.arguments(slot.name for slot in group))
                other = on_another_project(rules, group, given, agent, self._filled, has_failed)
                (notes if has_failed else standing).append(other)
        elif len(self._filled) < _MOST_REMEMBERED:
            self._filled.update(decision.values.values())
        return notes + self._connection.unsaid(agent, standing)

    def _about_move(self, child: Child) -> str:
        before, self._child, profile = self._child, child, self._policy.profile
        is_restart = before and before.site == child.site
        if not before or (is_restart and profile and profile.stop == "idle"):
            return ""
        which = "a new process of the server" if is_restart else "the server's process"
        return printable(
            f"mcp-here: this ran in {which} for {child.site.directory}, and the last call in "
            "another. They share nothing that they keep in memory."
        )


def _with_note(structured: Raw, note: str) -> object:
    if structured == _NULL:
        return structured
    if memoryview(structured)[0] != ord("{"):
        return with_note(structured, note)
    members = wire.members(structured)
    # A library server behind us may have left one.
    earlier = text(wire.value(members.get(NOTE_KEY)))
    return with_note(members, f"{earlier}\n{note}" if earlier else note)


def explanation(call: Call, decision: Decision) -> str:
    agent = decision.agent
    project = agent and agent.clue and (agent.place.root if agent.place else agent.repo)
    parts = [
        f"{project} (from {agent.clue.origin})"
        if project and agent and agent.clue
        else "no project"
    ]
    parts += [f"{name}={value}" for name, value in decision.values.items()]
    parts += [f"{name} is not filled: {why}" for name, why in decision.plan.passed_over.items()]
    return f"{call.tool or call.message.method}: {'; '.join(parts)}"
