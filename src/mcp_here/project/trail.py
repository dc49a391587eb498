"""Explains a finding: what each source held, and why it won or lost."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

from mcp_here.errors import HereError
from mcp_here.project.clues import Clue
from mcp_here.project.model import Source
from mcp_here.project.places import clones_in
from mcp_here.text import printable

if TYPE_CHECKING:
    from mcp_here.project.finding import Finding


class NoProject(HereError):
    """No source named a project, or several did."""


class Step(NamedTuple):
    source: Source
    origin: str | None
    held: str | None
    verdict: str

    def __str__(self) -> str:
        if self.held is None:
            return self.verdict
        origin = "" if self.origin == self.source else f" ({self.origin})"
        return f"{self.held}{origin}: {self.verdict}"


def trail(finding: "Finding") -> list[Step]:
    """At least one step for every source, strongest first."""
    survey = finding.survey
    held = [*finding.explicit, *survey.clues_held()]
    steps = []
    for source in get_args(Source):
        clues = [clue for clue in held if clue.source == source]
        steps += [Step(source, clue.origin, str(clue), _verdict(clue, finding)) for clue in clues]
        if not clues:
            roots = survey.clues.roots
            why = roots if source == "roots" and isinstance(roots, str) else "nothing"
            steps.append(Step(source, None, None, why))
    return steps


def no_project(finding: "Finding") -> NoProject:
    survey = finding.survey
    if survey.rivals:
        lines = ["Several projects are open, and nothing says which one is meant:"]
        lines += [f"  {printable(lead.label)}" for lead in survey.rivals[:20]]
    else:
        lines = ["No project is known."]
        lines += [
            f"  {step.source}: {step}" for step in trail(finding) if step.verdict != "nothing"
        ]
    return NoProject("\n".join(lines), "\n".join(filter(None, _fixes(finding))))


def _fixes(finding: "Finding") -> list[str]:
    survey = finding.survey
    if survey.launch and survey.launch.in_terminal:
        fix = "Run this inside a project, or name its directory."
    elif survey.locator.is_remote:
        fix = (
            "The client has to say which repository it is in, with a root named "
            "faf:repo=HOST/OWNER/NAME. `mcp-here wrap --roots --url URL` does that."
        )
    elif finding.settings.can_choose:
        fix = "Call set_working_directory with the project's absolute path."
    else:
        fix = "Give an absolute path if the tool takes one, or have the user set MCP_HERE_PROJECT."
    clones = []
    if survey.launch and not survey.rivals:
        clones = clones_in(Path(survey.launch.clue.path or ""))
    nearby = f"Repositories there: {', '.join(map(printable, clones))}" if clones else ""
    return [nearby, fix, survey.locator.offer_saved()]


def _verdict(clue: Clue, finding: "Finding") -> str:
    winner = finding.lead and finding.lead.clue
    if winner and winner[:3] == clue[:3]:
        return "used"
    if reason := finding.survey.skipped.get(clue):
        return f"skipped, since {reason}"
    if clue.path is None:
        return "names a repository, but no folder"
    return f"outranked by {winner.origin}" if winner else "not used"
