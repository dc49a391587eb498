"""The arguments that open a pull or merge request, in one repository or from a fork."""

from functools import partial

from mcp_here.errors import HereError
from mcp_here.project.doubt import Unready, Values
from mcp_here.project.model import Repo
from mcp_here.project.resolution import Candidate, Head, known
from mcp_here.proxy.filling.plan import Arguments, Group, RequestParameters
from mcp_here.proxy.filling.rules import FillRules
from mcp_here.proxy.filling.templates import template
from mcp_here.proxy.filling.values import Spell, agrees, field_of, is_lacking, lacks, rendered
from mcp_here.text import printable


class Proposal:
    """One call that opens a request. `repo_group` has the parameters that say where."""

    def __init__(
        self, rules: FillRules, request: RequestParameters, repo_group: Group, arguments: Arguments
    ) -> None:
        self._rules, self._request, self._repo_group = rules, request, repo_group
        self._arguments = arguments
        self._given = "" if self._lacks(request.head) else str(arguments[request.head])
        self._lacks_base = bool(request.base) and self._lacks(request.base or "")

    @property
    def is_complete(self) -> bool:
        """Such a call names its own target, and is sent as it is."""
        lacks_repo = is_lacking(self._repo_group, self._arguments)
        return bool(self._given) and not (self._lacks_base or lacks_repo)

    def values(self, groups: list[Group], candidate: Candidate, spell: Spell = str) -> Values:
        """For `groups` and the branches. Raises `Unready` if the right call is not to be had."""
        values = rendered(
            self._rules, groups, self._arguments, candidate._replace(head=None), spell
        )
        head = candidate.head if isinstance(candidate.head, Head) else None
        target = self._target(candidate, head)
        if not (head and target and head.is_pushed and self._is_about(head, candidate)):
            return self._without_branches(values, candidate, target)

        values = {**values, **self._head(head, target, candidate)}
        if self._lacks_base:
            values[self._request.base or ""] = self._request.prefix + self._base(head, target)
        if head.repo.matches(target) or ":" in self._given:
            return values
        return self._checked_from_fork(values, head, target)

    def note(self, candidate: Candidate) -> str:
        head = candidate.head
        if not (isinstance(head, Head) and self._is_about(head, candidate)):
            return ""
        count, branch = head.ahead or head.behind, printable(head.branch)
        commits = "1 commit" if count == 1 else f"{count} commits"
        if head.ahead:
            return f"mcp-here: the request lacks {commits} of `{branch}`, not yet in {head.repo}."
        return f"mcp-here: the request has {commits} that your `{branch}` lacks." if count else ""

    def _target(self, candidate: Candidate, head: Head | None) -> Repo | None:
        """None if the call names a repository that is not the clone's."""
        needs = self._request.fork_needs
        is_from_a_fork = needs and not any(map(self._lacks, needs))
        if is_lacking(self._repo_group, self._arguments):
            return known(candidate.repo)
        repos = head.repos if head else ()
        named = next((r for r in repos if agrees(self._repo_group, self._arguments, r)), None)
        # The call then names the fork, and the target in a way that we cannot read.
        return known(candidate.repo) if named and is_from_a_fork else named

    def _is_about(self, head: Head, candidate: Candidate) -> bool:
        """`head` was found by the branch that the call gives, but not by its owner."""
        from_fork = self._from_fork(head.repo, head, candidate).get(self._request.head, "")
        return ":" not in self._given or self._given.casefold() == from_fork.casefold()

    def _without_branches(
        self, values: Values, candidate: Candidate, target: Repo | None
    ) -> Values:
        """The forge may know a branch that we do not, so a call that names both is not held."""
        head = candidate.head
        is_forks = isinstance(head, Head) and target and not head.repo.matches(target)
        if self._given and not self._lacks_base and (":" in self._given or not is_forks):
            return values
        wanted = " and ".join(f"`{name}`" for name in self._request.branches)
        if isinstance(head, HereError):
            raise HereError(head.cause, head.fix)
        if head and not head.is_pushed and ":" not in self._given:
            raise Unready(
                f"The branch `{printable(head.branch)}` has not been pushed",
                f"Push it to {head.repo} with `git push -u`, and repeat the call. If it is on the "
                f"forge already, run `git fetch`, or give the repository, {wanted}.",
            )
        if head and not target:
            cause = "The call names a repository that is not a remote of this clone"
        elif self._given:
            cause = f"This clone does not know the branch `{printable(self._given)}`"
        else:
            known(candidate.place)
            cause = "No git branch is checked out"
        raise Unready(cause, f"Repeat the call with {wanted}.")

    def _head(self, head: Head, target: Repo, candidate: Candidate) -> Values:
        request, branch = self._request, printable(head.branch)
        if head.ahead and head.behind and not self._given:
            raise Unready(
                f"The branch `{branch}` differs from what was pushed to {head.repo}",
                f"Push it first, or give `{request.head}` to open the request as it is there.",
            )
        name = request.prefix + head.branch
        values = {} if self._given == name or ":" in self._given else {request.head: name}
        if head.repo.matches(target) or ":" in self._given:
            return values
        theirs = self._from_fork(head.repo, head, candidate)
        # `owner:branch` cannot tell apart two repositories of one owner.
        is_told_apart = request.fork_needs or theirs != self._from_fork(target, head, candidate)
        if request.from_fork is None or not is_told_apart:
            raise Unready(
                f"The branch `{branch}` is pushed to {head.repo}, and this tool cannot name that "
                f"in a request to {target}",
                "The user can open it on the forge's site.",
            )
        return {**values, **theirs}

    def _from_fork(self, repo: Repo, head: Head, candidate: Candidate) -> Values:
        value_of = partial(
            field_of, self._rules, candidate._replace(repo=repo, branch=head.branch), str
        )
        forms = self._request.from_fork or {}
        return {name: template(form).render(value_of) for name, form in forms.items()}

    def _base(self, head: Head, target: Repo) -> str:
        base, again = head.base_branch, f"repeat the call with `{self._request.base}`"
        if isinstance(base, HereError):
            raise Unready(base.cause.removesuffix("."), f"Name the base branch: {again}.")
        name, branch = printable(base), printable(head.branch)
        if base == head.branch and head.repo.matches(target):
            raise Unready(
                f"`{name}` is the base branch itself",
                f"Switch to the branch that has the work, or give it as `{self._request.head}`.",
            )
        if any(map(target.matches, head.without_base)):
            raise Unready(
                f"`{branch}` is built on `{name}`, which {target} is not known to have",
                f"Push or fetch that branch, or {again}.",
            )
        return base

    def _checked_from_fork(self, values: Values, head: Head, target: Repo) -> Values:
        """Of what the caller gave, only the head is ever changed."""
        request, fork = self._request, head.repo.full_name
        ends = f"A request from {head.repo} to {target}"
        missing = {
            name: f"<{what}>".replace("{base}", target.full_name).replace("{head}", fork)
            for name, what in request.fork_needs.items()
            if self._lacks(name)
        }
        if missing:
            names = " and ".join(f"`{name}`" for name in missing)
            raise Unready(f"{ends} needs {names}", "", {**values, **missing})
        forks = [slot for slot in self._repo_group if slot.name in (request.from_fork or ())]
        if not agrees(forks, self._arguments, head.repo):
            raise Unready(f"{ends} has to name the fork", "", values)
        given = {slot.name for slot in forks if not self._lacks(slot.name)}
        return {name: value for name, value in values.items() if name not in given}

    def _lacks(self, parameter: str) -> bool:
        return lacks(self._arguments.get(parameter))
