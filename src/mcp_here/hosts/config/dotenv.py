"""The syntax of `.env` files, which hosts and servers' launchers both read."""

import re

_ASSIGNMENT = (
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))"""
)


def assignments(content: bytes) -> dict[str, str]:
    found = re.findall(_ASSIGNMENT, content.decode("utf-8-sig", "replace"))
    return {name: double or single or bare.strip() for name, double, single, bare in found}
