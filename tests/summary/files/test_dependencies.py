import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.summary.files.dependencies import compare_manifests

MANIFESTS = [
    ("pyproject.toml", '[project]\ndependencies = ["Lib[x] == V; os_name == \'nt\'", "same"]'),
    ("pyproject.toml", '[dependency-groups]\ndev = ["lib==V", {include-group = "a"}]'),
    ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nlib = {version = "V"}'),
    ("requirements.txt", "-r base.txt\n# lib==0\nlib==V \\\n  --hash=sha256:V  # why\n"),
    ("requirements/dev.in", "lib==V\ngit+https://example.com/V\n./local"),
    ("package.json", '{"version": "V", "devDependencies": {"lib": "V"}}'),
    ("Cargo.toml", '[package]\nversion = "V"\n[dependencies]\nlib = "V"'),
    ("Cargo.toml", "[target.'cfg(unix)'.dev-dependencies.lib]\nversion = \"V\""),
    ("go.mod", "module m\nrequire (\n\tlib V // indirect\n)\nexclude other V\n"),
    ("go.mod", "require lib V\n"),
]


@pytest.mark.parametrize(("path", "text"), MANIFESTS)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_new_version_is_shown_as_old_to_new(branch, path, text, save):
    branch.change({path: text.replace("V", "1.0")}, {path: save(text.replace("V", "2.0"))})
    summary = branch.json()
    assert summary["dependencies"] == [dict(manifest=path, name="lib", old="1.0", new="2.0")]  # noqa: C408
    assert "- `lib 1.0 → 2.0`" in summary["description"]


def test_additions_and_removals_are_named(branch):
    branch.change({"requirements.txt": "old\n"}, {"requirements.txt": "new>=2\n"})
    assert "- `new >=2` (added)\n- `old` (removed)" in branch.markdown()


def test_a_token_in_a_url_is_not_repeated():
    text = "lib @ git+https://me:secret@example.com/lib.git?token=secret"
    [change] = compare_manifests("requirements.txt", "", text)
    assert change.new == "git+https://example.com/lib.git"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("{", "not a valid manifest"),
        ('{"dependencies": [1]}', "not a valid manifest"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_manifest_is_named_and_removes_nothing(branch, content, reason):
    branch.change({"package.json": '{"dependencies": {"lib": "1"}}'}, {"package.json": content})
    summary = branch.summary()
    assert (summary.dependencies, summary.not_inspected) == ([], {"package.json": reason})


@given(st.sampled_from(MANIFESTS), st.integers(0, 80), st.integers(0, 9), st.text(max_size=6))
def test_a_damaged_manifest_is_read_or_refused(manifest, start, length, damage):
    path, text = manifest
    damaged = text[:start] + damage + text[start + length :]
    with contextlib.suppress(ValueError):
        assert all(change.old != change.new for change in compare_manifests(path, text, damaged))
