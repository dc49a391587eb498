"""What manifests declare: dependencies, runtimes, and a package's own name and version."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from mcp_here.summary.files import jvm, setuptools
from mcp_here.summary.model import Dependency, Manifest, Version

Declared = Iterator[tuple[str, str]]  # Names and versions.

_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_REQUIREMENT = r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?\s*($|[;@(<>=!~].*)"
_PACKAGE_FILES = (
    *("/package.json", "/pyproject.toml", "/setup.py", "/Cargo.toml", "/go.mod", "/composer.json"),
    *("/pom.xml", "/build.gradle", "/build.gradle.kts", ".csproj", ".gemspec"),
)
_ASSIGNED = r"(?m)^\s*(?:\w+\.)?(?:{})(?:: \w+)? *= *[\"']?([<>=~^ ]*\d[^\"'\n]*)"
_UNNAMED = (
    r"^(?:-e +)?(?P<url>(?:git|hg)\+\w+://[^/\s]+/\S{1,300}?/(?P<name>[\w.-]{1,99}?)"
    r"(?:\.git)?(?:@[^\s#@]+)?)(?:#egg=(?P<egg>[\w.-]+)\S*)? *$"
)
_AND = " and "
_GEM = (
    r"(?m)^\s*(?:gem|\w+\.add_\w*dependency)[ (]+[\"']([\w.-]+)[\"']((?:, *[\"'][^\"'\n]*[\"'])*)"
)


def marks_package(path: str) -> bool:
    return f"/{path}".endswith(_PACKAGE_FILES)


def reader_for(path: str) -> Callable[[str], Manifest] | None:
    name = path.rpartition("/")[2]
    if "requirements" in "/".join(path.lower().split("/")[-2:]) and name.endswith((".txt", ".in")):
        return _requirements_file
    return _READERS.get(name) or _READERS.get(f"*.{name.rpartition('.')[2]}")


def read_manifest(path: str, text: str) -> Manifest:
    """Raises `ValueError` if the text is not a valid manifest."""
    read = reader_for(path)
    try:
        found = read(text) if read and text else Manifest()
        # A version may be a table that leaves it to the workspace.
        name, version = (x if isinstance(x, str) else None for x in (found.name, found.version))
        return Manifest(_merged(found.dependencies), _merged(found.runtimes), name, version)
    except (AttributeError, TypeError, RecursionError, SyntaxError) as error:
        raise ValueError(f"{path} does not have the shape of a manifest") from error


def compare_manifests(
    path: str, old: str, new: str, base: str | None = None
) -> tuple[list[Dependency], list[Version]]:
    """Without what `base`, the manifest where the change is to go, has gained since `old`."""
    changes, versions = _differences(path, old, new)
    if base is not None and (changes or versions):
        with suppress(ValueError):
            landed = {*chain(*_differences(path, old, base))}
            changes = [each for each in changes if each not in landed]
            versions = [each for each in versions if each not in landed]
    return changes, versions


def _differences(path: str, old: str, new: str) -> tuple[list[Dependency], list[Version]]:
    was, now = read_manifest(path, old), read_manifest(path, new)
    sides = (was.dependencies, now.dependencies, False), (was.runtimes, now.runtimes, True)
    changes = [
        Dependency(
            path,
            name,
            *_unshared(before.get(name), after.get(name)),
            is_runtime and bool(old and new),
        )
        for before, after, is_runtime in ((dict(a), dict(b), c) for a, b, c in sides)
        for name in after | before
        if before.get(name) != after.get(name)
    ]
    if was.version and now.version and was.version != now.version:
        return changes, [Version(path, now.name, was.version, now.version)]
    return changes, []


def _unshared(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """A name may be declared twice, as a peer and for development, and change in one place."""
    if not (old and new):
        return old, new
    was, now = old.split(_AND), new.split(_AND)
    gone, come = (
        [each for each in was if each not in now],
        [each for each in now if each not in was],
    )
    return _AND.join(gone or was), _AND.join(come or now)


def _merged(declared: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    versions: dict[str, set[str]] = {}
    for name, version in declared:
        # A URL in place of a version may hold a token.
        public = re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", version) if "://" in version else version
        versions.setdefault(name, set()).add(public.strip())
    # A workspace's root may both give a version and refer to it.
    told = {name: found - {"", "workspace"} or found - {""} for name, found in versions.items()}
    return [(name, _AND.join(sorted(found))) for name, found in told.items()]


def _requirements(lines: Iterable[object]) -> Declared:
    for line in lines:
        if isinstance(line, str) and (match := re.fullmatch(_REQUIREMENT, line.strip())):
            version = "".join(match[2].partition(";")[0].split()).strip("@()")
            yield setuptools.normalized(match[1]), version.removeprefix("==")


def _requirements_file(text: str) -> Manifest:
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    bare = (re.split(r"(?:^|\s)(?:#|--)", line, maxsplit=1)[0] for line in lines)
    return Manifest(_requirements(re.sub(_UNNAMED, _named, line) for line in bare))


def _named(address: re.Match[str]) -> str:
    """A repository's address stands for its `#egg=`, or else for the repository's name."""
    return f"{address['egg'] or address['name']} @ {address['url']}"


def _table(table: dict[str, Any]) -> Declared:
    """Cargo's and Poetry's form: a version, or a table that says where the package comes from."""
    for name, value in table.items():
        for option in value if isinstance(value, list) else [value]:
            if isinstance(option, dict):
                keys = (
                    ("version",) if "version" in option else ("git", "tag", "rev", "branch", "path")
                )
                origin = " ".join(option[key] for key in keys if key in option)
                yield name, origin or ("workspace" if option.get("workspace") else "")
            else:
                yield name, option


def _apart(declared: Iterable[tuple[str, str]], runtime: str, about: dict[str, Any]) -> Manifest:
    """For a manifest that lists its runtime among its dependencies."""
    pairs = list(declared)
    others = [pair for pair in pairs if pair[0] != runtime]
    runtimes = [pair for pair in pairs if pair[0] == runtime]
    return Manifest(others, runtimes, about.get("name"), about.get("version"))


def _pyproject(text: str) -> Manifest:
    import tomllib

    document = tomllib.loads(text)
    project, tools = document.get("project", {}), document.get("tool", {})
    lists = (
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        document.get("build-system", {}).get("requires", ()),
        tools.get("uv", {}).get("dev-dependencies", ()),
    )
    declared = [pair for requirements in lists for pair in _requirements(requirements)]
    if "requires-python" in project:
        declared.append(("python", project["requires-python"]))
    poetry = tools.get("poetry", {})
    for group in (poetry, *poetry.get("group", {}).values()):
        declared += _table(group.get("dependencies", {}) | group.get("dev-dependencies", {}))
    return _apart(declared, "python", poetry | project)


def _cargo(text: str) -> Manifest:
    import tomllib

    document = tomllib.loads(text)
    workspace = document.get("workspace", {})
    scopes = (document, workspace, *document.get("target", {}).values())
    declared = [pair for s in scopes for name in _CARGO_TABLES for pair in _table(s.get(name, {}))]
    about = document.get("package", {}) | workspace.get("package", {})
    rust = [("rust", about["rust-version"])] if isinstance(about.get("rust-version"), str) else []
    return Manifest(declared, rust, about.get("name"), about.get("version"))


def _package_json(text: str) -> Manifest:
    import json

    document = json.loads(text)
    declared = [pair for name in _NPM_TABLES for pair in document.get(name, {}).items()]
    engines = document.get("engines")
    runtimes = engines.items() if isinstance(engines, dict) else ()
    return Manifest(declared, runtimes, document.get("name"), document.get("version"))


def _composer(text: str) -> Manifest:
    import json

    document = json.loads(text)
    tables = (document.get(name) or {} for name in ("require", "require-dev"))
    return _apart((pair for table in tables for pair in table.items()), "php", document)


def _go_mod(text: str) -> Manifest:
    block: list[str] = []
    declared, about = [], {}
    for line in text.splitlines():
        match block + line.partition("//")[0].replace("(", " (").split():
            case [directive, "("]:
                block = [directive]
            case [_, ")"]:
                block = []
            case ["require", module, version]:
                declared.append((module.strip('"'), version))
            case ["replace", module, *rest] if "=>" in rest:
                declared.append((f"{module} (replacement)", " ".join(rest[rest.index("=>") + 1 :])))
            case ["go", version]:
                declared.append(("go", version))
            case ["module", name]:
                about["name"] = name
    return _apart(declared, "go", about)


def _msbuild(text: str) -> Manifest:
    from xml.etree import ElementTree

    project = ElementTree.fromstring(text)
    tags = ("PackageReference", "PackageVersion")
    elements = [each for tag in tags for each in project.iterfind(f".//{{*}}{tag}[@Include]")]
    targets = ";".join(re.findall(r"<TargetFrameworks?\b[^>]*>([^<]*)", text)).split(";")
    return Manifest(
        [(each.attrib["Include"], each.get("Version", "")) for each in elements],
        [(".NET", target) for target in targets if target and "$" not in target],
        version=project.findtext("{*}PropertyGroup/{*}Version")
        or project.findtext("{*}PropertyGroup/{*}VersionPrefix"),
    )


def _script(text: str) -> Manifest:
    """A program that assigns a version, such as setup.py or a gemspec."""

    def assigned(names: str) -> list[str]:
        return re.findall(_ASSIGNED.format(names), text)

    settings = {"python": "python_requires", "ruby": "required_ruby_version"}
    runtimes = [(name, found) for name in settings for found in assigned(settings[name])]
    versions = assigned("__version__|VERSION|version") or re.findall(r"\Av?\d\S*(?=\s*\Z)", text)
    gems = [
        (name, re.sub("[\"']", "", wanted.lstrip(", "))) for name, wanted in re.findall(_GEM, text)
    ]
    return Manifest(gems, runtimes, version=versions[0].strip() if versions else None)


def _setup_script(text: str) -> Manifest:
    arguments = re.sub(r"(?<=[(,]) *(?=\w+=)", "\n", text)  # They may share a line.
    return _script(arguments)._replace(dependencies=_requirements(setuptools.in_script(text)))


def _setup_settings(text: str) -> Manifest:
    return _script(text)._replace(dependencies=_requirements(setuptools.in_settings(text)))


def _pin(runtime: str) -> Callable[[str], Manifest]:
    """A file that holds a runtime's version and little else."""
    version = r"(?m)^(?:channel *= *\")?([\w./*-]+)\"?\s*$"
    return lambda text: Manifest((), [(runtime, each) for each in re.findall(version, text)])


def _gitmodules(text: str) -> Manifest:
    declared = []
    for section in re.split(r"(?m)^\s*\[submodule ", text)[1:]:
        found = re.findall(r'(?mi)^\s*(path|url|branch) *= *"?([^"\r\n]*)', section)
        settings = {key.lower(): value for key, value in found}
        origin = " ".join(settings[key] for key in ("url", "branch") if key in settings)
        declared.append((f"submodule {settings.get('path', '')}", origin))
    return Manifest(declared)


_READERS: dict[str, Callable[[str], Manifest]] = {
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "package.json": _package_json,
    "composer.json": _composer,
    "go.mod": _go_mod,
    ".gitmodules": _gitmodules,
    "pom.xml": jvm.maven,
    "libs.versions.toml": jvm.version_catalog,
    **dict.fromkeys(("*.gradle", "build.gradle.kts", "settings.gradle.kts"), jvm.gradle),
    **dict.fromkeys(("gradle.properties", "gradle-wrapper.properties"), jvm.gradle),
    **dict.fromkeys(("*.csproj", "*.fsproj", "*.props"), _msbuild),
    "setup.py": _setup_script,
    "setup.cfg": _setup_settings,
    **dict.fromkeys(("*.gemspec", "Gemfile", "version.rb", "VERSION"), _script),
    **dict.fromkeys((".nvmrc", ".node-version"), _pin("node")),
    **dict.fromkeys(("rust-toolchain", "rust-toolchain.toml"), _pin("rust")),
    ".python-version": _pin("python"),
    ".ruby-version": _pin("ruby"),
    **dict.fromkeys(("__init__.py", "__about__.py", "__version__.py", "_version.py"), _script),
}
