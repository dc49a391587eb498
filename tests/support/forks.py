"""Clones whose remotes have a forge's addresses, and are really pushed to and fetched from."""

from support.repos import Repository


class Forge:
    """Keeps bare repositories in a folder. Git is led there only while it runs for a test."""

    def __init__(self, folder, url="https://github.com"):
        self.folder, self.url = folder, url
        self._first = Repository.create(folder / "first")

    def repository(self, name):
        """Its address. Each is a copy of one repository, as forks are."""
        if not (self.folder / name).exists():
            self._first.git("clone", "--quiet", "--bare", ".", self.folder / name)
        return f"{self.url}/{name}"

    def clone(self, name, path, *options):
        clone = Clone(path, self)
        Clone(self.folder, self).git("clone", "--quiet", *options, self.repository(name), path)
        return clone

    def fork(self, path, *, default="upstream", of="acme/shop", to="me/shop"):
        """As `gh repo fork --clone` leaves it."""
        clone = self.clone(to, path)
        clone.git("remote", "add", "--fetch", "upstream", self.repository(of))
        if default:
            clone.git("config", f"remote.{default}.gh-resolved", "base")
        return clone


class Clone(Repository):
    def __init__(self, path, forge):
        super().__init__(path)
        self._detour = f"url.{forge.folder.as_uri()}/.insteadOf={forge.url}/"

    def git(self, *arguments, env=None):
        return super().git("-c", self._detour, *arguments, env=env)

    def work(self, branch, *push, start="HEAD"):
        """Commits on a new branch, and runs `git push` if there are arguments for it."""
        self.git("switch", "--quiet", "--create", branch, start)
        commit = self.commit(f"Work on {branch}", {f"{branch}.txt": branch})
        if push:
            self.git("push", "--quiet", *push)
        return commit
