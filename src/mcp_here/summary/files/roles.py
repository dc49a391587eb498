"""What a file is for, judged by its path."""

import re
from functools import lru_cache

from mcp_here.summary.files.attributes import Marks
from mcp_here.summary.files.news import holds_news
from mcp_here.summary.model import File, Role
from mcp_here.summary.read.tree import folder_of


def _table(**words: str) -> dict[str, Role]:
    return {word: role for role, text in words.items() for word in text.split()}  # type: ignore[misc]


_FOLDERS = _table(
    vendored="vendor vendored _vendor third_party third-party thirdparty 3rdparty node_modules"
    " bower_components .yarn carthage",
    generated="__generated__ __snapshots__",
    ci=".circleci .buildkite .woodpecker .azure-pipelines .teamcity .ci",
    test="test tests t spec specs __tests__ __mocks__ testdata test-data fixtures __fixtures__"
    " testfixtures e2e cypress unittests testsuite",
    migration="migrations alembic",
    docs="doc docs documentation man changelog.d .changeset .changes newsfragments relnotes"
    " issue_template pull_request_template merge_request_templates",
)
_TOP_FOLDERS = _table(vendored="deps", test="testing")
_NAMES = _table(
    lock="package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum"
    " packages.lock.json package.resolved pylock.toml .terraform.lock.hcl",
    ci=".gitlab-ci.yml .travis.yml .drone.yml .cirrus.yml appveyor.yml .appveyor.yml jenkinsfile"
    " azure-pipelines.yml bitbucket-pipelines.yml .woodpecker.yml cloudbuild.yaml",
    build="pyproject.toml setup.py setup.cfg manifest.in pipfile tox.ini noxfile.py package.json"
    " pnpm-workspace.yaml cargo.toml build.rs go.mod go.work gemfile rakefile composer.json"
    " pom.xml gradle.properties makefile gnumakefile justfile cmakelists.txt meson.build"
    " meson_options.txt configure.ac makefile.am dockerfile containerfile build.bazel module.bazel"
    " build.gradle.kts settings.gradle.kts libs.versions.toml gradle-wrapper.properties"
    " package.swift podfile",
    docs="readme changelog changes history news license licence copying notice authors"
    " contributors contributing hacking thanks todo",
    config="codeowners",
    test="conftest.py",
)
_SUFFIXES = _table(
    lock="lock lockfile",
    generated="snap map",
    test="feature",
    build="gradle csproj fsproj vcxproj sln props targets gemspec cmake mk bzl nix dockerfile"
    " podspec pbxproj xcconfig xcscheme xcworkspacedata",
    docs="md mdx markdown rst adoc asciidoc txt rdoc pod 1",
    config="json jsonc json5 yaml yml toml ini cfg conf properties xml plist env config dist"
    " neon xcprivacy",
    asset="png jpg jpeg gif webp svg ico pdf woff woff2 ttf otf mp3 mp4 wav zip gz jar po pot csv"
    " resx",
)
SIDE_FOLDERS = {
    **dict.fromkeys(("example", "examples", "samples", "demo", "demos"), "example"),
    **dict.fromkeys(("www", "website", "site"), "example"),
    **dict.fromkeys(("bench", "benches", "benchmark", "benchmarks", "playground", "fuzz"), "test"),
}
_TEST_NAME = re.compile(
    r"^tests?_|^tests\.|^test\.(?!py)|[_.-](tests?|spec|test-d)\.\w+$|[a-z](Tests?|TestCase|IT)\.\w+$"
)
_HAVE_NO_SPECS = (".py", ".go", ".rs")  # There, `openapi/spec/` follows a specification.
_TEST_FOLDER = r"(\bsrc/[a-z]\w*Test|(Unit|Integration|Functional|Acceptance|UI)Tests)(/|$)"
_GENERATED_ENDINGS = (
    *(".min.js", ".min.css", ".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py"),
    *(".g.cs", ".designer.cs", ".g.dart", ".generated.ts", ".generated.go", ".gen.go", ".gen.ts"),
)
_CI_FOLDERS = tuple(
    f".{forge}/{folder}/"
    for forge in ("github", "gitea", "forgejo", "gitlab")
    for folder in ("workflows", "actions", "ci")
)


def classify(file: File, marks: Marks, owners: tuple[str, ...]) -> File:
    """The file with its role and owners. What .gitattributes says outranks what a path suggests."""
    role = role_of(file.path)
    if marks.get(role) is False:
        name = _role_of_name(file.path.rpartition("/")[2])
        role = "source" if name == role else name
    if role != "lock":
        role = next((marked for marked, is_set in marks.items() if is_set), role)
    if file.role == "submodule":
        role = "submodule"
    elif file.old_path and file.old_id == file.new_id:
        role = "renamed"
    return file._replace(role=role, owners=owners)


@lru_cache(maxsize=1 << 14)
def role_of(path: str) -> Role:
    folder, _, name = path.rpartition("/")
    if "spec" in path and name.endswith(_HAVE_NO_SPECS):
        folder, name = (re.sub(r"[/_]specs?\b", "", part) for part in (folder, name))
    place, kind = _role_of_folder(folder), _role_of_name(name)
    if folder.endswith("requirements") and name.endswith((".txt", ".in")):
        kind = "build"
    elif kind == "source" and holds_news(path):
        kind = "docs"
    if place == "vendored" or kind in ("lock", "generated"):
        return "vendored" if place == "vendored" else kind
    if place in ("docs", "migration") and kind in ("build", "test", "docs"):
        return kind
    return place or kind


def is_code(path: str) -> bool:
    """As against data, in whatever folder."""
    return _role_of_name(path.rpartition("/")[2]) in ("source", "test")


def is_beside_product(path: str) -> bool:
    """Whether it is in a folder of tests, documentation, examples or other people's code."""
    folder = folder_of(path)
    return bool(_role_of_folder(folder)) or not SIDE_FOLDERS.keys().isdisjoint(folder.split("/"))


@lru_cache(maxsize=1 << 12)
def _role_of_folder(folder: str) -> Role | None:
    parts = folder.lower().split("/")
    if f"{folder}/".startswith(("ci/", *_CI_FOLDERS)):
        return "ci"
    if parts[0] in _TOP_FOLDERS:
        return _TOP_FOLDERS[parts[0]]
    if parts[-2:] in (["db", "migrate"], ["db", "migration"]):  # Rails, Flyway.
        return "migration"
    if "main" in parts and (outer := f"/{folder}/".partition("/src/main/"))[1]:
        return _role_of_folder(outer[0][1:])  # Past that, folders are the product's packages.
    roles = [_FOLDERS[part] for part in parts if part in _FOLDERS]
    if roles:
        return "vendored" if "vendored" in roles else roles[0]
    is_test = any(part.endswith((".tests", "-tests", "_tests", ".specs")) for part in parts)
    return "test" if is_test or ("Test" in folder and re.search(_TEST_FOLDER, folder)) else None


def _role_of_name(name: str) -> Role:
    lower = name.lower()
    suffix = lower.rpartition(".")[2] if "." in lower else ""
    if lower in _NAMES:
        return _NAMES[lower]
    if not suffix and lower.startswith(("license-", "licence-")):
        return "docs"
    if lower.endswith(_GENERATED_ENDINGS):
        return "generated"
    if lower.startswith("dockerfile") or ("requirements" in lower and suffix in ("txt", "in")):
        return "build"
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if _TEST_NAME.search(name):
        return "test"
    return "config" if lower.startswith(".") or ".config." in lower else "source"
