"""The parts of a definition, wherever each grammar keeps them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

_NOT_SIGNATURE = (
    "comment",
    "annotation",
    "attribute_list",
    "decorator",
    "attribute",
    "attribute_item",
)
_ASIDE_START = rb"[#/@\[]|__attribute"
_AFTER_SIGNATURE = (
    *("field_initializer_list", "constructor_initializer", "constructor_delegation_call"),
    *("function_body", "class_body", "enum_class_body", "computed_property", "block"),
    *("getter", "setter", "property_delegate", "value_arguments", "="),
)
_PARAMETER_LISTS = (
    *("parameter_list", "function_value_parameters", "class_parameters"),
    *("ordered_field_declaration_list", "enum_type_parameters"),
)
_COMMENT = r"//(?!!|go:)|/\*| \*|#+( |$)"
_ATTRIBUTE = r"#\[.*\]|@[\w.]+(\(.*\))?|//go:.*"
_MAX_SIGNATURE, _MAX_COMMENT = 20_000, 4000  # Bytes, with any comments on its parameters.


def field(node: Node, *names: str) -> Node | None:
    for name in names:
        if found := node.child_by_field_name(name):
            return found
    return None


def child(node: Node, *types: str) -> Node | None:
    return next((each for each in node.children if each.type in types), None)


def after(node: Node, *tokens: str) -> Node | None:
    """What follows a token, for the grammars that give it no field."""
    token = child(node, *tokens)
    following = token and token.next_named_sibling
    while following and following.type.endswith("modifiers"):
        following = following.next_named_sibling
    return following


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def plain_name(node: Node | None) -> str:
    """`a::B<T>` as `a.B`."""
    name = text_of(node)
    if name.isidentifier():
        return name
    head, operator, rest = name.partition("operator")
    head = re.sub(r"<.+>|(?<=\w)\[.*\]|^&(?=\w)|dyn |^va[lr] |['\"`]", "", head)
    return "".join(head.replace("::", ".").split()) + operator + rest


def names_in(node: Node) -> list[Node]:
    """The names that a definition binds: several in `a, b int` and `a = b = 1`."""
    if node.type == "subscript_declaration" or node.type.endswith("_constructor"):
        return [child(node, "subscript", "constructor") or node]
    if named := node.children_by_field_name("name"):
        return [each for each in named if each.type == named[0].type]
    if target := field(node, "left", "property", "key", "pattern"):
        value = field(node, "right")
        chained = names_in(value) if value and value.type == "assignment" else []
        is_list = target.type in ("pattern_list", "tuple_pattern")
        return (target.named_children if is_list else [target]) + chained
    if declarators := node.children_by_field_name("declarator"):
        return [_innermost(declarator) for declarator in declarators]
    if node.type.endswith(("_specifier", "_expression", "_function", "class", "field_declaration")):
        return []
    holder = child(node, "variable_declaration") or node
    return [child(holder, "identifier", "name") or node]


def _innermost(node: Node) -> Node:
    """The name at the heart of a C declarator such as `*f(int)`."""
    while inner := field(node, "declarator") or (
        node.type.endswith("_declarator") and node.named_child_count and node.named_children[-1]
    ):
        if inner.type == "parameter_list":
            break
        node = inner
    return node


def parameters_of(definition: Node) -> Node | None:
    holder: Node | None = definition
    while holder and not (listed := field(holder, "parameters", "parameter")):
        inner = field(holder, "declarator")
        holder = inner or (holder.named_children[-1] if "reference" in holder.type else None)
    return listed if holder else child(definition, *_PARAMETER_LISTS)


def signature_of(statement: Node, definition: Node, source: bytes, end: int | None = None) -> str:
    """The text up to the body (or to `end`) on one line, without comments and annotations."""
    start = statement.start_byte
    end = end or min(_header_end(definition, source), start + _MAX_SIGNATURE)
    pieces = []
    for aside in _asides(statement, end) if re.search(_ASIDE_START, source[start:end]) else ():
        pieces.append(source[start : aside.start_byte])
        start = aside.end_byte
    text = " ".join(b" ".join([*pieces, source[start:end]]).decode(errors="replace").split())
    for spelling, plain in ("( ", "("), (" )", ")"), (",)", ")"), (";}", " }"):
        text = text.replace(spelling, plain)
    return text.rstrip(":;=,&| ")


def comment_above(statement: Node, source: bytes) -> str:
    """One that is indented as the statement is, with at most attributes between them."""
    start = statement.start_byte
    *lines, own = source[max(0, start - _MAX_COMMENT) : start].decode(errors="replace").split("\n")
    indent, comment = own[: len(own) - len(own.lstrip())], list[str]()
    for line in reversed(lines):
        if line.startswith(indent) and re.match(_COMMENT, line[len(indent) :]):
            comment.append(line)
        elif comment or not re.fullmatch(_ATTRIBUTE, line.strip()):
            break
    return "\n".join(reversed(comment))


def _header_end(definition: Node, source: bytes) -> int:
    listed = parameters_of(definition) or child(definition, ")")
    start = listed.end_byte if listed else definition.start_byte
    rest = [each for each in definition.children if each.type in _AFTER_SIGNATURE]
    declarator = field(definition, "declarator") or definition
    rest += filter(None, [field(definition, "body", "accessors"), field(declarator, "value")])
    ends = [each.start_byte for each in rest if each.start_byte >= start]
    if ends and definition.type != "type_alias_declaration":  # A union's members are its signature.
        return min(ends)
    if definition.type in ("method", "singleton_method", "class"):  # Ruby's, with an empty body.
        return (listed or field(definition, "superclass", "name") or definition).end_byte
    brace = source.find(b"{", start, definition.end_byte)
    return definition.end_byte if brace < 0 or listed else brace


def _asides(statement: Node, end: int) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        is_code = node.type.endswith("type_annotation") or field(node, "object")
        if node.type.endswith(_NOT_SIGNATURE) and not is_code:
            yield node
        else:
            pending += [each for each in node.named_children if each.start_byte < end][::-1]
