"""The definitions in one version of a source file, found with tree-sitter."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property

import tree_sitter
from tree_sitter import Node

from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.signatures import field, innermost, signature_of, text_of

_MAX_DEPTH = 40
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_OVERRIDES = rb"\b(super\b|[Oo]verride\b|parent::|base\.)"
_UNSUPPORTED = rb"@internal\b|@private\b|@api private|:nodoc:|doc\(hidden\)"
_ACCESS = (b"public", b"protected", b"private")
_CONSTRUCTORS = ("constructor", "initialize")
# Nobody outside the project calls what is kept here.
_INNER_PATHS = (
    r"(?i)(^|/)(internal|private|details?|cmd|bin|scripts?|tools|examples?|samples?|demos?"
    r"|bench(es|marks?)?|_[a-z]\w*(\.py)?)(/|$)"
)


class Symbol:
    """One definition. Most never change, so all that is costly is worked out on demand."""

    def __init__(
        self,
        outline: "Outline",
        kind: str,
        name: str,
        parent: "Symbol | None",
        statement: Node,
        name_node: Node,
        definition: Node,
        hidden: bool,
    ) -> None:
        self.outline = outline
        self.kind = kind
        self.is_callable = kind in ("function", "method")
        self.name = name
        self.short_name = name.rpartition(".")[2]
        self.owner = name.rpartition(".")[0]
        self.parent = parent
        self.statement = statement  # With any decorators and `export` in front.
        self.name_node = name_node
        self.definition = definition  # What has the parameters and the body.
        self.text = outline.source[statement.start_byte : statement.end_byte]
        self.hidden = hidden  # By a `private` section around it.

    @cached_property
    def signature(self) -> str:
        return signature_of(self.statement, self.definition, self.outline.parsed)

    @cached_property
    def nameless_text(self) -> bytes:
        source, name = self.outline.source, self.name_node
        before = source[self.statement.start_byte : name.start_byte]
        return before + source[name.end_byte : self.statement.end_byte]

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(re.findall(rb"\w+", self.nameless_text))

    @property
    def has_stand_in(self) -> bool:
        """Whether a base class, or the language itself, would answer in this method's place."""
        if self.parent is None:
            return False
        if self.short_name.startswith(("__", "~")) or self.short_name in _CONSTRUCTORS:
            return True
        if self.signature.endswith((f" {self.parent.short_name}()", "= delete", "= default")):
            return True
        bases = re.findall(r"\w+", self.parent.signature.partition(self.parent.short_name)[2])
        inherited = {f"{base}.{self.short_name}" for base in bases}
        return bool(inherited & self.outline.named.keys() or re.search(_OVERRIDES, self.text))

    @cached_property
    def public(self) -> bool:
        outline, language, parent = self.outline, self.outline.language, self.parent
        if self.hidden or not (parent.public if parent else outline.offers_api):
            return False
        if self.short_name in outline.concealed or self._is_marked_internal():
            return False
        opening = signature_of(
            self.statement, self.definition, outline.parsed, self.name_node.end_byte
        )
        if parent is None:
            if not all(owner.public for owner in outline.named.get(self.owner, ())):
                return False
            is_listed = self.name.partition(".")[0] in outline.exported
            if is_listed or (language.list_is_whole and outline.exported):
                return is_listed
            return bool(re.search(language.public, opening))
        if parent.kind == "interface":
            return "private" not in opening
        return bool(re.search(language.public_member, opening))

    def _is_marked_internal(self) -> bool:
        outer = self.statement.parent
        whole = outer if outer and outer.type == "expression_statement" else self.statement
        note, notes = whole.prev_named_sibling, [self.text.partition(b"\n")[0]]
        while note and note.type.endswith(("comment", "attribute_item")):
            notes.append(note.text or b"")
            note = note.prev_named_sibling
        return bool(re.search(_UNSUPPORTED, b"\n".join(notes)))


class Outline:
    def __init__(self, path: str, language: Language, source: bytes) -> None:
        self.path = path
        self.language = language
        self.source = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        parser = tree_sitter.Parser(_grammar(language.grammar))
        mask = language.masked
        self.parsed = re.sub(mask, _blank, self.source) if mask else self.source
        self._root = parser.parse(self.parsed).root_node
        self._through = {"ERROR", *language.through.split()}
        self._wrappers = language.wrappers.split()
        self._scopes = language.scopes.split()
        self.has_errors = self._root.has_error
        self.symbols = list(self._walk(self._root, "", None, None, False, _MAX_DEPTH))

    @cached_property
    def offers_api(self) -> bool:
        is_inner = re.search(f"{_INNER_PATHS}|{self.language.inner_paths}", self.path)
        return not is_inner and not re.search(self.language.program, self.source)

    @cached_property
    def exported(self) -> set[str]:
        return self._listed(self.language.export_list)

    @cached_property
    def concealed(self) -> set[str]:
        return self._listed(self.language.private_list)

    @cached_property
    def default_export(self) -> str | None:
        """None if there is none, and empty if it has no name."""
        found = re.search(self.language.default_export, self.source)
        return found[1].decode() if found else None

    @cached_property
    def mixins(self) -> set[bytes]:
        return set(re.findall(self.language.mixin, self.source))

    @cached_property
    def named(self) -> dict[str, list[Symbol]]:
        """A name has several definitions if it is overloaded, or has a getter and a setter."""
        namesakes: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            namesakes.setdefault(symbol.name, []).append(symbol)
        return namesakes

    def _listed(self, pattern: bytes) -> set[str]:
        listed = b" ".join(re.findall(pattern, self.source))
        return set(re.findall(r"[\w$]+[?!]?", listed.decode(errors="replace")))

    def may_define(self, name: str) -> bool:
        """Whether the name is here in a form that we do not list: imported, aliased or unparsed."""
        for start, end in _occurrences(name.removesuffix("=").encode(), self.source):
            node = self._root.descendant_for_byte_range(start, end)
            if node is None or "comment" in node.type:
                continue
            if self.has_errors:  # Even a string may be code that an open quote swallowed.
                return True
            if "string" not in node.type and not self._accounts_for(start, end):
                return True
            is_own = self.source.endswith((b"self.", b"this."), 0, start)
            if is_own and self.source.startswith((b" = ", b": "), end):  # An attribute now.
                return True
        return False

    def _accounts_for(self, start: int, end: int) -> bool:
        """Whether a word is a listed definition's name, or is merely used inside a function."""
        index = bisect_right(self.symbols, start, key=lambda symbol: symbol.statement.start_byte)
        if not index:
            return False
        symbol = self.symbols[index - 1]
        inside = symbol.is_callable and end <= symbol.statement.end_byte
        return inside or end == symbol.name_node.end_byte

    def _walk(
        self,
        holder: Node,
        scope: str,
        parent: Symbol | None,
        wrapper: Node | None,
        hidden: bool,
        depth: int,
    ) -> Iterator[Symbol]:
        kinds = self.language.symbols
        for node in holder.named_children if depth else ():
            if node.type in kinds:
                is_hidden = hidden and node.type != "singleton_method"
                symbol = self._symbol(node, scope, parent, wrapper or node, is_hidden)
                if symbol:
                    yield symbol
                if symbol and not symbol.is_callable:
                    body = field(symbol.definition, "body") or node
                    closed = node.type == "class_specifier"
                    yield from self._walk(body, f"{symbol.name}.", symbol, None, closed, depth - 1)
            elif node.type in self._through:
                closed = hidden or self._is_private_block(node)
                yield from self._walk(node, scope, parent, None, closed, depth - 1)
            elif node.type in self._wrappers:
                is_list = sum(child.type in kinds for child in node.named_children) > 1
                outer = None if is_list else wrapper or node
                yield from self._walk(node, scope, parent, outer, hidden, depth - 1)
            elif node.type in self._scopes:
                name, block = _plain_name(field(node, "name", "type")), field(node, "body")
                if block and name != "tests":
                    closed = hidden or self._is_private_block(node)
                    yield from self._walk(block, f"{scope}{name}.", parent, None, closed, depth - 1)
            elif node.type in ("access_specifier", "identifier") and node.text in _ACCESS:
                hidden = node.text == b"private"

    def _is_private_block(self, node: Node) -> bool:
        return bool(re.compile(self.language.private_block).match(self.source, node.start_byte))

    def _symbol(
        self, node: Node, scope: str, parent: Symbol | None, statement: Node, hidden: bool
    ) -> Symbol | None:
        kind, definition = self.language.symbols[node.type], node
        name_node = field(node, "name", "property", "left") or innermost(node)
        if kind == "binding":
            value = field(node, "value", "right")
            if value and value.type in _FUNCTION_VALUES:
                kind, definition = "function", value
            elif statement.type == "export_statement" and name_node.type == "identifier":
                kind = "constant"
            else:
                return None
        elif kind == "prototype":
            declares = name_node.parent
            if declares is None or declares.type != "function_declarator":
                return None
            kind = "function"
        elif node.type.endswith("_specifier") and (parent or not field(node, "body")):
            return None  # A mention of a type, or the inside of a typedef.
        name = _plain_name(name_node).removeprefix("module.").removeprefix("exports.")
        # In C, `TEST(a, b) {}` parses as a function that is named after the macro.
        is_macro = kind == "function" and name.isupper() and field(node, "declarator")
        if is_macro or name_node == node or name in ("", "exports"):
            return None
        if receiver := field(node, "receiver"):
            scope = re.sub(r"\[.*|\)", "", text_of(receiver)).split()[-1].strip("(*") + "."
        elif node.type == "singleton_method":
            name = f"self.{name}"
        name = scope + name.replace(".prototype.", ".")
        if kind == "function" and "." in name:
            kind = "method"
        return Symbol(self, kind, name, parent, statement, name_node, definition, hidden)


@cache
def _grammar(name: str) -> tree_sitter.Language:
    module, _, function = name.partition(".")
    return tree_sitter.Language(getattr(__import__(module), function)())


def _occurrences(word: bytes, source: bytes) -> Iterator[tuple[int, int]]:
    """A pattern that starts with a word boundary would search twenty times more slowly."""
    start = source.find(word)
    while start >= 0:
        end = start + len(word)
        if not re.search(rb"\w", source[start - 1 : start] + source[end : end + 1]):
            yield start, end
        start = source.find(word, end)


def _blank(match: re.Match[bytes]) -> bytes:
    """As many spaces as the match has bytes, so that every offset still holds in the source."""
    return (match[1] or b"").ljust(len(match[0]))


def _plain_name(node: Node | None) -> str:
    """`a::B<T>` as `a.B`."""
    name = text_of(node)
    if name.isidentifier():
        return name
    head, operator, rest = name.partition("operator")
    return "".join(re.sub(r"<.*>|&|dyn ", "", head).replace("::", ".").split()) + operator + rest
