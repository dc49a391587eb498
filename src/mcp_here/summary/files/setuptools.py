"""The requirements in setup.py and setup.cfg, which patterns can read only in part."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mcp_here.summary.model import Dependency
from mcp_here.summary.read.tree import folder_of

NAMES = ("/setup.py", "/setup.cfg")
_STRING = r""""[^"\n]*"|'[^'\n]*'"""
_CALL = rf"\w[(\[](?:{_STRING}|[^]\"')])*+[])]"  # Or a subscript.
_LISTED = (
    r"(?i)require(?:s|d|ments)? *= *"
    rf"(\[(?:{_STRING}|[^]\"'])*+|\((?:{_STRING}|[^()\"'])*+|\{{(?:{_STRING}|[^}}\"'])*+)"
)
_READS_A_FILE = r"""= *file:|requirements[^\n]{0,40}\.(txt|in)\b"""


def normalized(names: str) -> str:
    """As Python's packaging compares them."""
    return re.sub(r"[-_.]+", "-", names).lower()


def in_script(text: str) -> Iterator[str]:
    """The items that are one whole string."""
    code = re.sub(rf"({_STRING})|#.*", r"\1", text)
    for listed in re.findall(_LISTED, code):
        plain = re.sub(rf"({_STRING})|{_CALL}", r"\1", listed)
        tokens = [*re.findall(rf"{_STRING}|\S", plain), ","]
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if len(token) > 1 and before in "[(," and after in ",])":
                yield token[1:-1]


def in_settings(text: str) -> list[str]:
    lists = re.findall(r"(?m)^(?:install|setup|tests)_requires? *=(.*(?:\n(?![\w[]).*)*)", text)
    for extras in re.findall(r"(?m)^\[options\.extras_require\](.*(?:\n(?!\[).*)*)", text):
        lists.append(re.sub(r"(?m)^[\w.-]+ *=", "", extras))
    return [line.partition(" #")[0] for each in lists for line in each.splitlines()]


def only_certain(
    changes: Sequence[Dependency], texts: Mapping[str, tuple[str, str]]
) -> list[Dependency]:
    """`texts` are each changed setup file's, before and after.

    What one of them gave up to a manifest beside it has only moved. What one names at all, though
    we did not read it as a requirement, is not said to be added or removed.
    """
    for path, (old, new) in texts.items():
        was, now = ({*re.findall(r"[^\W_][\w.-]*", normalized(text))} for text in (old, new))
        near = [each for each in changes if _is_beside(each.manifest, path)]
        left = {each.name: each for each in near if each.manifest == path and each.new is None}
        outcomes: dict[Dependency, Dependency | None] = {}
        for each in (each for each in near if each.old is None):
            if gone := left.get(each.name):
                moved = each._replace(old=gone.old, is_runtime=each.name == "python")
                outcomes |= {gone: None, each: moved if gone.old != each.new else None}
            elif each.name in was - {"python"} or (
                each.manifest == path and re.search(_READS_A_FILE, old)
            ):
                outcomes[each] = None
        is_unread = re.search(_READS_A_FILE, new) or (
            re.search(r"install_requires *= *\w+[,)]", new) and not any(in_script(new))
        )
        for each in left.values():
            if each.name in now - {"python"} or is_unread:
                outcomes[each] = None
        changes = [kept for each in changes if (kept := outcomes.get(each, each))]
    return list(changes)


def _is_beside(manifest: str, setup: str) -> bool:
    is_pythons = f"/{manifest}".endswith((*NAMES, "/pyproject.toml", ".txt", ".in"))
    return is_pythons and folder_of(manifest) == folder_of(setup)
