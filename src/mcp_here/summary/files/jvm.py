"""Maven's and Gradle's manifests. A Gradle script is a program: only its usual forms are read."""

import re
from collections.abc import Iterator

from mcp_here.summary.model import Manifest

_QUOTE = "[\"']"
_GRADLE_DEPENDENCIES = (
    rf"{_QUOTE}([\w.-]+:[\w.-]+):([^\"'\s:@]+)[^\"'\s]*{_QUOTE}",
    rf"\bid ?\(?{_QUOTE}([\w.-]+){_QUOTE}\)? +version ?\(?{_QUOTE}([^\"']+)",
    rf"\b(\w+(?:Version|_version|_VERSION)|\w+\.version) *= *{_QUOTE}?(\d[\w.+-]*)",
)
_GRADLE_MAP = r"\bgroup *[:=] *Q(.+?)Q, *name *[:=] *Q(.+?)Q, *version *[:=] *Q(.+?)Q"
_GRADLE_RUNTIMES = {
    "java": r"(?:(?:source|target)Compatibility|jvmToolchain|JavaLanguageVersion\.of)",
    "minSdk": r"minSdk(?:Version)?",
}
_OF_TOOLS = r"\blauncherFor *\{[^{}]*|\btoolVersion\b"  # They say nothing of what is built.
_JAVA_PROPERTIES = ("maven.compiler.release", "maven.compiler.target", "java.version")


def gradle(text: str) -> Manifest:
    """A build script, or its properties."""
    text = re.sub(r"(?ms)^\s*/\*.*?(\*/|\Z)|(^|\s)(//|#)[^\n]*", "", text)
    text = re.sub(_OF_TOOLS, "", text)
    text = text.replace('kotlin("', 'id("org.jetbrains.kotlin.')  # What it is short for.
    declared = [found for form in _GRADLE_DEPENDENCIES for found in re.findall(form, text)]
    maps = re.findall(_GRADLE_MAP.replace("Q", _QUOTE), text)
    declared += [(f"{group}:{name}", version) for group, name, version in maps]
    declared += [("gradle", it) for it in re.findall(r"/gradle-([\w.-]+)-(?:bin|all)\.zip", text)]
    runtimes = [
        (name, version.replace("_", "."))
        for name, setting in _GRADLE_RUNTIMES.items()
        for version in re.findall(
            rf"\b{setting}[ =(\"']+(?:JavaVersion\.VERSION_)?(\d[\d._]*)", text
        )
    ]
    own = re.search(
        rf"(?m)^\s*(?:version|versionName|VERSION_NAME)[ =]+{_QUOTE}?(\d[\w.+-]*)", text
    )
    libraries = [(name, version) for name, version in declared if "SdkVersion" not in name]
    return Manifest(libraries, runtimes, version=own[1] if own else None)


def version_catalog(text: str) -> Manifest:
    import tomllib

    document = tomllib.loads(text)
    versions, used = document.get("versions", {}), set()

    def spelled(version: str | dict[str, str]) -> str:
        if isinstance(version, str):
            return version
        if "ref" in version:
            used.add(version["ref"])
            return spelled(versions.get(version["ref"], ""))
        return " ".join(value for value in version.values() if isinstance(value, str))

    def declared() -> Iterator[tuple[str, str]]:
        for entry in (
            *document.get("libraries", {}).values(),
            *document.get("plugins", {}).values(),
        ):
            if isinstance(entry, str):
                name, _, version = entry.rpartition(":")
                yield (name, version) if version[:1].isdigit() else (entry, "")
            else:
                name = entry.get("module") or entry.get("id")
                name = name or f"{entry.get('group')}:{entry.get('name')}"
                yield name, spelled(entry.get("version", ""))
        yield from ((name, spelled(versions[name])) for name in versions if name not in used)

    return Manifest(list(declared()))


def maven(text: str) -> Manifest:
    from xml.etree import ElementTree

    project = ElementTree.fromstring(text)
    properties = {
        each.tag.rpartition("}")[2]: (each.text or "").strip()
        for each in project.iterfind("{*}properties/*")
    }
    unused = dict(properties)

    def value(element: ElementTree.Element, tag: str) -> str:
        written = element.findtext(f"{{*}}{tag}", "").strip()
        name = written.removeprefix("${").removesuffix("}")
        return (unused.pop(name, "") or properties.get(name, written)) if name != written else name

    elements = (project.iterfind(f".//{{*}}{tag}") for tag in ("parent", "dependency", "plugin"))
    declared = [
        (
            f"{value(each, 'groupId')}:{value(each, 'artifactId')}".lstrip(":"),
            value(each, "version"),
        )
        for found in elements
        for each in found
    ]
    java = [("java", unused.pop(name)) for name in _JAVA_PROPERTIES if name in unused]
    java = [(name, version) for name, version in java if version[:1].isdigit()]
    name, version = value(project, "artifactId"), value(project, "version")
    # A parent's property may set the version of a library that only its modules name.
    declared += [(key, text) for key, text in unused.items() if "version" in key.lower()]
    return Manifest(declared, java, name or None, version or None)
