"""What a tool's parameters would hold for one candidate."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from mcp_here.errors import HereError
from mcp_here.project.doubt import Values
from mcp_here.project.model import Repo
from mcp_here.project.resolution import Candidate, Head, Unfit, known
from mcp_here.project.spelling import is_unset
from mcp_here.proxy.filling.plan import Arguments, Group, Slot
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.templates import REPO_FIELDS
from mcp_here.text import printable
from mcp_here.tools.parameters import half_a_name

Spell = Callable[[Path], str]


def lacks(given: object) -> bool:
    return given is None or (isinstance(given, str) and is_unset(given))


def is_lacking(group: Group, arguments: Arguments) -> bool:
    """A call that gives part of an optional group may mean just that part."""
    absent = [slot for slot in group if slot.is_wanted and lacks(arguments.get(slot.name))]
    return len(absent) == len(group) or any(slot.required for slot in absent)


def agrees(slots: Iterable[Slot], arguments: Arguments, repo: Repo) -> bool:
    """Whether as much of a repository's name as the call gives is that one's."""
    given = ((slot.template, arguments.get(slot.name)) for slot in slots)
    return all(
        lacks(value) or not form.names_repo or form.fits(value, repo) for form, value in given
    )


def rendered(
    rules: FillRules,
    groups: Sequence[Group],
    arguments: Arguments,
    candidate: Candidate,
    spell: Spell = str,
) -> Values:
    """For those that the call lacks. A call about a branch is about the repository that has it."""
    slots = [slot for group in groups for slot in group]
    if isinstance(head := candidate.head, Head) and agrees(slots, arguments, head.repo):
        candidate = candidate._replace(repo=head.repo)
    if isinstance(candidate.repo, Repo) and not agrees(slots, arguments, candidate.repo):
        raise half_a_name(candidate.repo)
    value_of = partial(field_of, rules, candidate, spell)
    return {s.name: s.template.render(value_of) for s in slots if lacks(arguments.get(s.name))}


def field_of(rules: FillRules, candidate: Candidate, spell: Spell, name: str) -> str:
    if name in REPO_FIELDS:
        repo, accounts = known(candidate.repo), rules.accounts
        if accounts and repo.owner.partition("/")[0].lower() not in map(str.lower, accounts):
            raise Unfit(f"The current repository, {repo}, is not in this server's {accounts[0]}.")
        return REPO_FIELDS[name](repo)
    place = known(candidate.place)
    if name == "branch":
        if candidate.branch:
            return candidate.branch
        raise (HereError if place.git_root else Unfit)(f"{place.root} is not on a branch.")
    path: Path | None = getattr(place, name)
    if path is None:
        inside = ", ".join(map(printable, candidate.clones))
        fix = inside and f"Repositories inside it: {inside}"
        # The agent may well be in a jj workspace, though git cannot be pointed at it.
        raise (HereError if place.is_linked else Unfit)(
            f"{place.root} is not a git repository.", fix
        )
    return spell(path)
