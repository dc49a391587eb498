"""Real git repositories, built in a few lines."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.system import skip_if_git_lacked_a_shell

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "Test Author", "EMAIL": "author@example.com"}.items()
}


@dataclass
class Repository:
    path: Path

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True, exist_ok=True)
        repository = cls(path)
        repository.git("init", "--quiet", "--initial-branch=main")
        repository.commit("Start the project", {"README.md": "# Sample\n", "src/app.py": "x = 1\n"})
        return repository

    def git(self, *arguments, env=None):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.path,
            env={**os.environ, **IDENTITY, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        skip_if_git_lacked_a_shell(done.stderr)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Writes each file's text or bytes; None deletes it."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def worktree(self, name, path=None):
        """A worktree on a new branch, by default where Claude Code would put it."""
        path = path or self.path / ".claude" / "worktrees" / name
        self.git("worktree", "add", "--quiet", "-b", name, path)
        return Repository(path)
