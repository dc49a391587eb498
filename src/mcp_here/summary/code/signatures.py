"""A definition's signature, as one line of text."""

from collections.abc import Iterator

from tree_sitter import Node

_NOT_SIGNATURE = ("comment", "annotation", "attribute_list", "decorator")
_INITIALISERS = ("field_initializer_list", "constructor_initializer")
_MAX_SIGNATURE = 2000


def field(node: Node, *names: str) -> Node | None:
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def innermost(node: Node) -> Node:
    """The name at the heart of a C declarator such as `*f(int)`."""
    while inner := field(node, "declarator") or (
        node.type.endswith("_declarator") and node.named_child_count and node.named_children[-1]
    ):
        if inner.type == "parameter_list":
            break
        node = inner
    return node


def signature_of(statement: Node, definition: Node, source: bytes, end: int | None = None) -> str:
    """The text up to the body (or to `end`) on one line, without comments and annotations."""
    start = statement.start_byte
    end = end or min(_header_end(definition, source), start + _MAX_SIGNATURE)
    pieces = []
    for aside in _asides(statement, end):
        pieces.append(source[start : aside.start_byte])
        start = aside.end_byte
    text = " ".join(b" ".join([*pieces, source[start:end]]).decode(errors="replace").split())
    return text.replace("( ", "(").replace(" )", ")").replace(",)", ")").rstrip(":;=, ")


def _header_end(definition: Node, source: bytes) -> int:
    calls_first = (child for child in definition.children if child.type in _INITIALISERS)
    if body := next(calls_first, None) or field(definition, "body", "accessors", "value"):
        return body.start_byte
    if definition.type in ("method", "singleton_method", "class"):  # Ruby's, with an empty body.
        return (field(definition, "parameters", "superclass", "name") or definition).end_byte
    brace = source.find(b"{", definition.start_byte, definition.end_byte)
    return definition.end_byte if brace < 0 or field(definition, "parameters") else brace


def _asides(statement: Node, end: int) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type.endswith(_NOT_SIGNATURE) and not node.type.endswith("type_annotation"):
            yield node
        else:
            pending += [child for child in node.named_children if child.start_byte < end][::-1]
