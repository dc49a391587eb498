import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_here.summary.files.manifests import compare_manifests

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
    ("setup.py", 'setup(classifiers=["other==V"], install_requires=["lib[x]==V", "same"])'),
    ("setup.py", 'setup(extras_require={"V": ["lib==V"]},  # Don\'t\n tests_require=read("V"))'),
    ("setup.cfg", "[options]\ninstall_requires =\n    same\n    lib==V  # why\nzip_safe = V"),
    ("setup.cfg", "[options.extras_require]\nfast = lib==V\n[flake8]\nignore = EV"),
]

POM = (
    '<project xmlns="http://maven.apache.org/POM/4.0.0"><properties><v>V</v></properties>'
    "<dependencies><dependency><groupId>org</groupId><artifactId>lib</artifactId>"
    "<version>${v}</version></dependency></dependencies></project>"
)
JVM_AND_OTHERS = [
    ("pom.xml", POM),
    ("app/build.gradle", "dependencies {\n  implementation 'org:lib:V'\n  // api 'a:b:V'\n}"),
    ("build.gradle", "compile group: 'org', name: 'lib', version: 'V'"),
    ("build.gradle.kts", 'dependencies { testImplementation("org:lib:V") }'),
    ("gradle/libs.versions.toml", '[libraries]\nlib = "org:lib:V"'),
    (
        "gradle/libs.versions.toml",
        '[versions]\nv = "V"\n[libraries]\nlib = { module = "org:lib", version.ref = "v" }',
    ),
    ("composer.json", '{"require": {"org:lib": "V"}}'),
    ("a/A.csproj", '<Project><PackageReference Include="org:lib" Version="V" /></Project>'),
]


@pytest.mark.parametrize(("path", "text"), JVM_AND_OTHERS)
def test_gradle_maven_and_others_are_read(branch, path, text):
    old, new = (re.sub(r"V\b", version, text) for version in ("1.0", "2.0"))
    branch.change({path: old}, {path: "\ufeff" + new.replace("\n", "\r\n")})
    assert "**Dependencies**\n\n- `org:lib 1.0 → 2.0`\n\n" in branch.markdown()


@pytest.mark.parametrize(
    ("path", "text", "runtime"),
    [
        ("package.json", '{"version": "N.0.0", "engines": {"node": "N"}}', "node"),
        ("pyproject.toml", '[project]\nversion = "N.0.0"\nrequires-python = "N"', "python"),
        ("Cargo.toml", '[package]\nversion = "N.0.0"\nrust-version = "N"', "rust"),
        ("build.gradle.kts", 'version = "N.0.0"\nkotlin { jvmToolchain(N) }', "java"),
        ("a.gemspec", "s.version = 'N.0.0'\ns.required_ruby_version = 'N'", "ruby"),
        ("setup.py", 'setup(name="a", version="N.0.0", python_requires="N")', "python"),
        ("setup.py", 'setup(\n  version="N.0.0",\n  python_requires="N",\n)', "python"),
        (
            "pom.xml",
            "<p><version>N.0.0</version>"
            "<properties><java.version>N</java.version></properties></p>",
            "java",
        ),
    ],
)
def test_a_new_version_and_runtime_are_stated_at_the_top(branch, path, text, runtime):
    branch.change({path: text.replace("N", "1")}, {path: text.replace("N", "2")})
    stated = f"Version: `1.0.0 → 2.0.0`. Runtime: `{runtime} 1 → 2`."
    assert branch.markdown().startswith(f"# Set the version to 2.0.0\n\n{stated}\n")


def test_a_submodules_new_address_is_stated_without_its_password(branch):
    text = '[submodule "x"]\n\tpath = libs/x\n\turl = https://{}/x.git\n'
    branch.change({".gitmodules": text.format("a.org")}, {".gitmodules": text.format("u:pw@b.org")})
    assert "`submodule libs/x https://a.org/x.git → https://b.org/x.git`" in branch.markdown()


def test_a_monorepos_changed_packages_are_named(branch):
    names = ("ui", "core", "idle")
    manifests = {f"packages/{name}/package.json": f'{{"name": "@a/{name}"}}' for name in names}
    branch.start_from(manifests | {"package.json": "{}", "examples/x/package.json": "{}"})
    paths = ("packages/ui/a.css", "packages/ui/src/b.css", "packages/core/c.css", "examples/x/a.md")
    branch.commit("Restyle the buttons", dict.fromkeys(paths, "a {}\n"))
    assert "Packages: `@a/ui`, `@a/core`.\n" in branch.markdown()
    assert branch.json()["packages"][0] == {"name": "@a/ui", "path": "packages/ui", "files": 2}


def test_a_lone_package_is_not_named(branch):
    branch.change({"app/package.json": "{}"}, {"app/package.json": "{}", "app/a.css": "a {}\n"})
    assert branch.json()["packages"] == []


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
    [change], _ = compare_manifests("requirements.txt", "", text)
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


@given(
    st.sampled_from(MANIFESTS + JVM_AND_OTHERS),
    st.integers(0, 200),
    st.integers(0, 9),
    st.text(max_size=6),
)
def test_a_damaged_manifest_is_read_or_refused(manifest, start, length, damage):
    path, text = manifest
    damaged = text[:start] + damage + text[start + length :]
    with contextlib.suppress(ValueError):
        changes, _ = compare_manifests(path, text, damaged)
        assert all(change.old != change.new for change in changes)


def test_gems_and_pinned_runtimes_are_stated(branch):
    def files(node, rails, rust):
        return {
            ".nvmrc": f"v{node}\r\n",
            "Gemfile": f"source 'https://example.com'\ngem 'rails', '~> {rails}', require: false\n",
            "rust-toolchain.toml": f'[toolchain]\nchannel = "{rust}"\nprofile = "minimal"\n',
        }

    branch.change(files(18, 7, 1.7), files(22, 8, 1.8))
    markdown = branch.markdown()
    assert "Runtime: `node v18 → v22`, `rust 1.7 → 1.8`." in markdown
    assert "- `rails ~> 7 → ~> 8`" in markdown


def test_one_change_in_many_manifests_takes_one_line(branch):
    old = {f"{name}/requirements.txt": f"rich=={n}\n" for n, name in enumerate("abc")}
    branch.change(old, dict.fromkeys(old, "rich==9\n"))
    line = "- `rich … → 9` in `a/requirements.txt`, `b/requirements.txt` and 1 more\n"
    assert line in branch.markdown()


def test_a_kotlin_plugin_has_its_whole_name():
    old, new = (f'plugins {{ kotlin("jvm") version "{version}" }}' for version in "12")
    [change], _ = compare_manifests("build.gradle.kts", old, new)
    assert change.name == "org.jetbrains.kotlin.jvm"


def test_gradles_test_launchers_and_tools_are_no_runtime_or_dependency(branch):
    old = "java { toolchain { languageVersion = JavaLanguageVersion.of(11) } }\n"
    tools = (
        'launcherFor {\n  languageVersion = JavaLanguageVersion.of(17)\n}\ntoolVersion = "0.8"\n'
    )
    branch.change({"build.gradle": old}, {"build.gradle": old + tools})
    assert branch.json()["dependencies"] == []


def test_what_moves_to_another_manifest_is_neither_added_nor_removed(branch):
    old = "[options]\npython_requires = >=3.9\ninstall_requires =\n  attrs>=17\n  idna>=2\n  six\n"
    new = '[project]\nrequires-python = ">=3.9"\ndependencies = ["attrs>=17", "idna>=3"]\n'
    branch.change({"setup.cfg": old}, {"pyproject.toml": new})
    changes = [(each["name"], each["old"], each["new"]) for each in branch.json()["dependencies"]]
    assert changes == [("idna", ">=2", ">=3"), ("six", "", None)]


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("setup.py", 'REQS = ["requests>=2"]\nREQS.append("six")\nsetup(install_requires=REQS)'),
        ("setup.py", 'setup(install_requires=open("requirements.txt").readlines())'),
        ("setup.py", 'setup(install_requires=("requests>=2", "six"), depends=["util.h"])'),
        ("setup.cfg", "[options]\ninstall_requires =\n  requests>=2\n\n  six\n"),
        ("setup.py", 'setup(install_requires=[f"requests>={V}", "six" if a == "win32" else b])'),
        ("setup.py", 'setup(install_requires=[*open("needs", "r"), *ALL["six"], "requests>=2"])'),
        ("setup.cfg", "[options]\ninstall_requires = file: needs.in\n"),
    ],
)
def test_a_list_that_we_cannot_read_in_full_loses_and_gains_nothing(branch, path, new):
    script = 'setup(install_requires=["requests>=2", "six"])'
    old = script if path == "setup.py" else "[options]\ninstall_requires =\n  requests>=2\n  six\n"
    branch.change({path: old}, {path: new})
    assert branch.json()["dependencies"] == []
    assert branch.json(base="HEAD", current=_undone(branch))["dependencies"] == []


def _undone(branch):
    return branch.git("commit-tree", "main^{tree}", "-p", "HEAD", "-m", "Go back").strip()


def test_namesakes_in_two_ecosystems_are_two_dependencies(branch):
    old = {"setup.py": 'setup(install_requires=["redis==4.5"])', "package.json": "{}"}
    branch.change(old, {"setup.py": "setup()", "package.json": '{"dependencies": {"redis": "4"}}'})
    assert "`redis 4` (added)" in branch.markdown()
    assert "`redis 4.5` (removed)" in branch.markdown()


def test_a_name_that_is_declared_twice_shows_only_the_range_that_changed(branch):
    frame = (
        '{{"peerDependencies": {{"react": "{}"}}, "devDependencies": {{"react": "^18"}}}}'.format
    )
    branch.change({"package.json": frame("^17")}, {"package.json": frame("^17 || ^18")})
    assert "- `react ^17 → ^17 || ^18`\n" in branch.markdown()


@pytest.mark.parametrize(
    "line", ["git+https://e.com/o/sphinx.git@v1", "-e git+ssh://git@e.com/o/other@v1#egg=Sphinx"]
)
def test_a_requirement_may_be_only_a_repositorys_address(branch, line):
    branch.change({"requirements.txt": f"{line}\n"}, {"requirements.txt": "sphinx==2\n"})
    [change] = branch.json()["dependencies"]
    assert (change["name"], change["old"][-3:], change["new"]) == ("sphinx", "@v1", "2")
