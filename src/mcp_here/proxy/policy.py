"""How one server is treated: the user's options, laid over the server's profile."""

from collections.abc import Mapping

from mcp_here.project import identity
from mcp_here.project.launch import running_code
from mcp_here.project.resolver import Resolver
from mcp_here.project.settings import Settings, checked_markers
from mcp_here.project.spelling import is_unset
from mcp_here.project.urls import DEFAULT_FORGE, checked_forge
from mcp_here.proxy.command import Command
from mcp_here.proxy.filling.reach import Kind, Reach
from mcp_here.proxy.filling.rules import USUAL_NAMES, FillRules
from mcp_here.proxy.options import Options
from mcp_here.proxy.placing import Placing, placing
from mcp_here.proxy.profiles import Profile
from mcp_here.proxy.recognition import recognise, recognise_name

_NO_PROFILE = Profile("")


class Policy:
    def __init__(self, options: Options, environ: Mapping[str, str], launch: str) -> None:
        self.options = options
        self.command = Command(options.command, launch, environ) if options.command else None
        self.has_directory_tools = options.directory_tools
        """They are also added under a host in which `serve` could not move this server."""
        self._environ = environ
        self._launch = launch
        self._words = [options.url] if options.url else options.command
        isolated = options.maps or (self.command and self.command.is_isolated)
        kind: Kind = "remote" if options.url else "isolated" if isolated else "local"
        self.reach = Reach(kind, options.maps)
        identifiers = self.command.identifiers() if self.command else self._words
        self._recognised = recognise(identifiers, self._words)
        if self.command and not self._recognised:
            self._recognised = recognise(self.command.real_program())
        self._adopt(self._recognised)

    def introduced_as(self, name: str) -> None:
        """A server behind a script of the user's is known only once it gives its name."""
        if (profile := self._recognised or recognise_name(name)) is not self.profile:
            self._adopt(profile)

    def resolver(self) -> Resolver:
        """Raises `HereError` if the repository that the user stated is none that we could use."""
        identity.check_ours(self.options.repo, self._environ, self.forge)
        options = self.options
        markers = checked_markers(options.markers)
        settings = Settings(
            options.project, options.repo, markers, can_choose=options.directory_tools
        )
        return Resolver(settings, environ=self._environ, server_code=self._code)

    def _code(self) -> list[str]:
        """The launch directory may be the server's checkout, or ours."""
        return [*(self.command.own_code() if self.command else ()), *running_code()]

    def _adopt(self, known: Profile | None) -> None:
        options, profile = self.options, known or _NO_PROFILE
        # A container, or a server at a URL, does not see our variables.
        environ = {
            name: value
            for name, value in self._environ.items()
            if self.reach.kind == "local" or name in self._words
        }
        self.profile = known
        self.markers = tuple(profile.markers)
        self.forge = profile.forge_for(self._words, environ)
        """The server's own forge, where it has one."""
        if options.forge and not is_unset(options.forge):
            self.forge = checked_forge(options.forge, "--forge")
        is_off = "" in options.no_fill or profile.is_turned_off(self._words, environ)
        self.placing = Placing()
        if self.command and self.reach.kind == "local":
            self.placing = placing(profile, self.command, environ, self._launch, is_off)
        self.rules = FillRules(
            groups=() if is_off else profile.fill or USUAL_NAMES,
            paths=() if is_off else profile.paths,
            setter=profile.setter,
            custom=options.fill,
            never=options.no_fill,
            reads=profile.reads,
            writes=profile.writes,
            leave=profile.leave,
            refs=profile.refs,
            requests=profile.requests,
            unlimited=() if is_off else profile.unlimited,
            forge=self.forge or (None if profile.is_forge else DEFAULT_FORGE),
            accounts=profile.accounts_for(self._words),
            reach=self.reach,
        )
        needs_one = profile.single or profile.is_forge or self.reach.kind != "local"
        has_root = bool(self.command and self.command.has_root)
        self.follows = not options.single and (has_root or not needs_one)
        """Whether each project gets a child of its own."""
