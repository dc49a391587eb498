"""Answers "which project is this call about?". The first source that speaks wins:

    argument, chosen, config, meta, hook, roots, environment, cwd

The first three are someone's explicit wish, so a wrong one is an error. The rest are what the host
gives away, and `Survey` skips those that are useless.
"""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Literal

from mcp_here.errors import HereError
from mcp_here.project.choices import Choices, Scope
from mcp_here.project.clues import Clue, Clues
from mcp_here.project.finding import Finding
from mcp_here.project.identity import REPO_VARIABLES
from mcp_here.project.launch import Launch, launch_directory, running_code
from mcp_here.project.locator import Locator, Relative
from mcp_here.project.model import Project
from mcp_here.project.places import MARKERS
from mcp_here.project.settings import Settings
from mcp_here.project.spelling import System, is_unset, quoted
from mcp_here.project.survey import PLACE_VARIABLES, Lead, Survey

Mode = Literal["local", "remote", "terminal"]
_VARIABLES = ("MCP_HERE_PROJECT", *PLACE_VARIABLES, *REPO_VARIABLES)


class Resolver:
    """Lives as long as a server, and resolves afresh on every call.

    A `local` server shares its machine with its host. A `remote` one uses nothing of its own
    machine beyond `Settings.allow`, and keeps nothing between calls. A command typed in a
    `terminal` goes by its argument or its directory, as git does.
    """

    def __init__(
        self,
        settings: Settings,
        mode: Mode = "local",
        *,
        environ: Mapping[str, str] = os.environ,
        server_code: Callable[[], Iterable[str]] = running_code,
    ) -> None:
        remote = mode == "remote"
        if remote:
            settings, environ = settings._replace(project=None, repo=None, can_choose=False), {}
        self.choices = Choices()
        self.is_remote = remote
        self._settings = settings
        self._mode = mode
        self._environ = environ
        allowed = settings.allow if remote else None
        self.locator = Locator(System.current(environ), (*MARKERS, *settings.markers), allowed)
        here = None if remote else launch_directory()
        self._here = Path(here) if here else None
        code = None if mode == "terminal" else server_code
        self._launch = Launch(here, self.locator, code) if here else None

    def resolve(self, clues: Clues) -> Finding:
        """Raises `RootsNeeded`, or `HereError` for a wrong argument.

        Any other failure waits in the finding, since many calls need no project.
        """
        return self._resolve(clues, choosing=False)

    def situation(self, clues: Clues) -> Hashable | None:
        """All that an answer depends on besides files, or None if it must not be remembered."""
        if self.is_remote or self.choices or clues.answer is not None:
            return None
        return tuple(map(self._environ.get, _VARIABLES))

    def choose(self, clues: Clues) -> Path:
        """Make `clues.argument` the agent's directory, for as long as the host stays put."""
        if self.is_remote:
            raise HereError(
                "A working directory cannot be kept over HTTP.", "Name the project in each call."
            )
        if is_unset(clues.argument):
            given = quoted(clues.argument or "")
            raise HereError(f"'{given}' is not a path.", "Give the project's absolute path.")
        finding = self._resolve(clues, choosing=True)
        directory = finding.place().directory
        self.choices.put(Scope(clues.thread, finding.survey.projects), str(directory))
        return directory

    def _resolve(self, clues: Clues, choosing: bool) -> Finding:
        survey = Survey(clues, self.locator, self._environ, self._launch)
        finding = Finding(survey, self._settings)
        config = self._config(finding)
        if self._mode == "terminal":
            survey.take_launch_only()
        # A configured project spares the host a question, unless a choice may outrank it.
        elif not config or self.choices or choosing:
            survey.run()

        if config:
            finding.start_from(self._configured(config))
        else:
            finding.start_from(survey.lead or survey.failure, survey.home_ground)
        if self.choices or clues.answer is not None:
            self._apply_choice(finding, clues)
        if clues.argument and not is_unset(clues.argument):
            self._apply_argument(finding, clues.argument)
        return finding

    def _config(self, finding: Finding) -> Clue | None:
        """The first `config` clue that names a folder."""
        held = [clue for clue in finding.survey.clues.told if clue.source == "config"]
        if variable := self._environ.get("MCP_HERE_PROJECT"):
            held.insert(0, Clue("config", "MCP_HERE_PROJECT", variable))
        if self._settings.project:
            held.insert(0, Clue("config", "--project", self._settings.project))
        finding.explicit += held
        for clue in held:
            if self._mode == "terminal":
                finding.survey.skipped[clue] = Survey.NOT_IN_A_TERMINAL
            elif not is_unset(clue.path):
                return clue
            elif clue.path:
                finding.survey.skipped[clue] = "it holds a variable that was not expanded"
        return None

    def _configured(self, clue: Clue) -> Lead | HereError:
        try:
            try:
                return Lead(clue, self.locator.insist(clue.path or "", None))
            except Relative:
                place = self.locator.insist(clue.path or "", self._here)
        except Relative:
            return HereError(f"{clue.origin} is a relative path.", "Make it absolute.")
        except HereError as error:
            return HereError(
                f"{error.cause} (from {clue.origin})", error.fix or "Correct it there."
            )
        if place.shared:
            return HereError(
                f"{clue.origin} is relative, and the server was started in {self._here}.",
                "Make it absolute.",
            )
        return Lead(clue, place)

    def _apply_choice(self, finding: Finding, clues: Clues) -> None:
        scope = Scope(clues.thread, finding.survey.projects)
        choice = self.choices.get(scope)
        if choice is None and clues.answer is not None and not finding.lead:
            choice = clues.answer if clues.answer in finding.options() else ""
            if self._mode == "local":
                self.choices.put(scope, choice)
        if not choice:
            finding.user_declined = choice is not None
            return
        clue = Clue("chosen", "an earlier choice", choice)
        finding.explicit.append(clue)
        rival = next((lead for lead in finding.survey.rivals if lead.label == choice), None)
        if rival:
            carried = clue._replace(repo=rival.clue.repo, remotes=rival.clue.remotes)
            finding.explicit[-1] = carried
            finding.move_to(Lead(carried, rival.place))
            return
        try:
            finding.move_to(Lead(clue, self.locator.insist(choice, None)))
        except HereError as error:
            finding.fail(HereError(f"{error.cause} (chosen earlier)", "Choose another directory."))

    def _apply_argument(self, finding: Finding, argument: str) -> None:
        clue = Clue("argument", "argument", argument)
        finding.explicit.append(clue)
        current = finding.lead and finding.lead.place
        if argument.strip() in (".", "./") and self._mode != "terminal":
            if current:
                finding.move_to(Lead(clue, current), relative=True)
            return
        base = self._here if self._mode == "terminal" else current and current.directory
        try:
            place = self.locator.insist(argument, base)
        except Relative:
            finding.survey.skipped[clue] = "it is relative, and no project is known to start from"
            finding.lose_place()
        else:
            finding.move_to(Lead(clue, place), relative=not os.path.isabs(argument))


def find_here(directory: str | None) -> Finding:
    """For a command typed in a terminal: that directory, else the current one."""
    return Resolver(Settings(), "terminal").resolve(Clues(argument=directory))


def project_at(directory: str | None) -> Project:
    return find_here(directory).project()
