"""A summary as JSON. Totals are always whole; under a budget, `omitted` counts what lists lost."""

import json
from typing import Any

from mcp_here.summary.budget import DEFAULT_MAX_CHARS, clip, fit
from mcp_here.summary.model import Commit, File, Summary
from mcp_here.summary.render.links import commit_url, issue_url
from mcp_here.summary.render.markdown import to_description
from mcp_here.summary.render.marks import authors_length
from mcp_here.summary.render.phrases import duration

FORMAT_VERSION = 1
_KEY_CHANGES = 10
_SHORTEST_DESCRIPTION = 300
# The tightest budgets keep only these lists' names, and drop these details.
_CORE_LISTS = (
    *("key_changes", "breaking_changes", "new_features", "bug_fixes", "refactoring"),
    *("files_affected", "commits"),
)
_DETAILS = ("base_hash", "current_hash", "merge_base", "base_reason", "base_branch", "template")
_URGENT = ("breaking_changes", "api_breaks", "flags", "files_affected", "commits")


def to_json(summary: Summary, max_chars: int | None = None, update: str | None = None) -> str:
    room = max(max_chars // 3, _SHORTEST_DESCRIPTION) if max_chars else DEFAULT_MAX_CHARS
    description = to_description(summary, room + authors_length(update), update)
    facts, lists = _facts(summary, description), _lists(summary)
    if max_chars is None:
        return _dump({**facts, **lists, "omitted": {}})
    longest = max(4, *map(len, lists.values())) + 1  # The last step adds the commits' bodies.

    def render(limit: int) -> str:
        if limit == 0:
            core = {name: value for name, value in facts.items() if name not in _DETAILS}
            lost = {name: len(lists[name]) for name in _CORE_LISTS if lists[name]}
            core["description"] = description if update else ""  # The author's words stay.
            return _dump(core | dict.fromkeys(_CORE_LISTS, ()) | {"omitted": lost})
        kept = {name: lists[name][: limit * (4 if name in _URGENT else 1)] for name in lists}
        lost = {name: n for name in lists if (n := len(lists[name]) - len(kept[name]))}
        return _dump(
            facts | (kept if limit == longest else _shortened(kept, limit)) | {"omitted": lost}
        )

    return fit(render, longest, max_chars)


def _facts(summary: Summary, description: str) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "project": summary.project.as_json(),
        "title": summary.story.title,
        "description": description,
        **summary.span._asdict(),
        "base_branch": summary.base_branch,
        "total_commits": len(summary.commits),
        "total_files_changed": len(summary.files),
        "total_insertions": sum(file.insertions for file in summary.files),
        "total_deletions": sum(file.deletions for file in summary.files),
        "estimated_review_time": duration(summary.review_minutes),
        "template": summary.template and summary.template.path,
    }


def _lists(summary: Summary) -> dict[str, list[Any]]:
    repo, story = summary.project.repo, summary.story
    told = [commit for commit in summary.commits if not commit.folded]
    standing = [commit for commit in summary.commits if commit.folded != "reverted"]
    leading = sorted(told, key=lambda c: (c is not story.teller, c.type not in ("feat", "fix")))

    def of_type(kind: str) -> list[str]:
        return [c.headline for c in told if c.type == kind and c.certainty != "guessed"]

    return {
        "paths": summary.paths,
        "warnings": summary.warnings,
        "changelog": [entry._asdict() for entry in summary.news],
        "key_changes": [commit.headline for commit in leading[:_KEY_CHANGES]],
        "breaking_changes": [commit.breaking for commit in standing if commit.breaking],
        "api_breaks": [symbol._asdict() for symbol in summary.symbols if symbol.breaks],
        "flags": [{**flag._asdict(), "count": len(flag.evidence)} for flag in summary.flags],
        "new_features": of_type("feat"),
        "bug_fixes": of_type("fix"),
        "refactoring": of_type("refactor"),
        "issues": [{**r._asdict(), "url": issue_url(repo, r.text)} for r in story.references],
        "co_authors": story.co_authors,
        "dependencies": [
            {"manifest": each.manifest, "name": each.name, "old": each.old, "new": each.new}
            for each in summary.dependencies
        ],
        "versions": [version._asdict() for version in summary.versions],
        "packages": [package._asdict() for package in summary.packages],
        "files_affected": [file.path for file in summary.files],
        "files": [_file(file) for file in summary.files],
        "symbols": [symbol._asdict() for symbol in summary.symbols if not symbol.breaks],
        "not_inspected": [{"path": p, "reason": r} for p, r in summary.not_inspected.items()],
        "uncommitted": summary.uncommitted,
        "commits": [
            {**_commit(commit), "url": commit_url(repo, commit.hash)} for commit in summary.commits
        ],
    }


def _commit(commit: Commit) -> dict[str, Any]:
    return {
        "hash": commit.hash,
        "subject": commit.subject,
        "type": commit.type,
        "type_source": "declared" if commit.certainty == "declared" else "inferred",
        "confident": commit.certainty != "guessed",
        "scope": commit.scope,
        "breaking": bool(commit.breaking),
        "folded": commit.folded,
        "author": commit.author,
        "body": commit.body,
    }


def _file(file: File) -> dict[str, Any]:
    return {name: value for name, value in file._asdict().items() if not name.endswith("_id")}


def _shortened(value: Any, limit: int) -> Any:
    """Under a budget, long messages and lists of evidence must not crowd out the rest."""
    if isinstance(value, str):
        return clip(value, 300 + 20 * limit)
    if isinstance(value, dict):
        return {
            key: _shortened(item, limit)
            for key, item in value.items()
            if key not in ("body", "url")
        }
    if isinstance(value, tuple):
        return value[: 4 * limit]
    return [_shortened(item, limit) for item in value] if isinstance(value, list) else value


def _dump(document: dict[str, Any]) -> str:
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text if text.isprintable() else text.translate(_Escapes())


class _Escapes(dict[int, str]):
    """JSON allows raw C1 controls and direction marks, which act on a terminal."""

    def __missing__(self, point: int) -> str:
        self[point] = chr(point) if chr(point).isprintable() else json.dumps(chr(point))[1:-1]
        return self[point]
