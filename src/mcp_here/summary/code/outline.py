"""One version of a source file: its definitions, and what their text says of who may use them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.syntax import after, comment_above, field, signature_of, text_of

DATA = ("constant", "variable", "field", "property", "variant", "macro")
_UNSUPPORTED = (
    rb"@(internal|private|ignore|hidden)\b|@api private|:nodoc:( all)?|doc\(hidden\)"
    rb"|#\[test\]|cfg\((all\()?test|@_spi|DeprecationLevel\.(ERROR|HIDDEN)"
    rb"|@(\w+\.)?(\w*Internal\w*|VisibleForTesting|RestrictTo)\b|@available\(\*, unavailable"
)
_PART = "(method|function|class|type|api|helper|implementation|utility|use)"
_DISOWNING = (
    rf"(?i)\A\W*(an? )?internal( {_PART}\b|[.:]|\W*$)|\bthis {_PART} is (internal|private)\b"
    r"|\bfor internal use\b|\bnot ((a )?part of (the|our) public|for public|a public api)\b"
    r"|:meta private:"
)
_INNER = r"_[a-z]|_+[A-Z]"  # Unlike `__init__` and `__construct`.
_NOT_BASES = r"\[[^\[\]]*\]|<[^<>]*>|\w+=[\w.]+|\b(where|permits)\b.*"
# TypeScript's types that have another's members.
_MAPPED = r"\b(?:Omit|Pick|Partial|Required|Readonly)< ?([\w.]+)"
_BINDING = r"@((static|class)method|[\w.]*property|[\w.]+\.setter)"
_SIGNATURES = ("function_signature", "method_signature")  # TypeScript's, which have no body.
_COMBINED = (
    *("intersection_type", "union_type", "parenthesized_type", "type_annotation"),
    *("interface_type", "type_elem", "struct_type", "field_declaration_list"),  # Go's.
)
_KEYWORDS = {"extends", "implements", "public", "protected", "private", "virtual", "final"}


class Outline:
    def __init__(
        self, path: str, language: Language, source: bytes, parsed: bytes, root: Node
    ) -> None:
        self.path = path
        self.language = language
        self.source = source
        self.parsed = parsed  # The source as the parser got it.
        self._root = root
        self.has_errors = root.has_error
        self.symbols: list[Symbol] = []

    @cached_property
    def concealed(self) -> set[str]:
        listed = b" ".join(re.findall(self.language.private_list, self.source))
        return set(re.findall(r"\w+[?!]?", listed.decode(errors="replace")))

    @cached_property
    def mixins(self) -> set[bytes]:
        return set(re.findall(self.language.mixin, self.source))

    @cached_property
    def packages(self) -> dict[str, str]:
        """The real name of each package that a Go file imports under another."""
        imports = " ".join(
            text_of(n) for n in self._root.children if n.type == "import_declaration"
        )
        return dict(re.findall(r'\b(?!import\b)(\w+) "(?:[^"]*?/)??(\w+)(?:/v\d+)?"', imports))

    @cached_property
    def named(self) -> dict[str, list["Symbol"]]:
        """A name has several definitions if it is overloaded, or has a getter and a setter."""
        namesakes: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            namesakes.setdefault(symbol.name, []).append(symbol)
        return namesakes

    @cached_property
    def heirs(self) -> dict[str, list["Symbol"]]:
        """The top-level definitions, by the last part of each of their bases' names."""
        heirs: dict[str, list[Symbol]] = {}
        for symbol in self.symbols:
            for base in () if symbol.is_callable or symbol.parent else symbol.bases:
                heirs.setdefault(base.rpartition(".")[2], []).append(symbol)
        return heirs

    def scopes_around(self, node: Node) -> Iterator[Node]:
        """The nearest first."""
        scopes = self.language.scopes.split()
        outer = node.parent if scopes else None
        while outer:
            if outer.type in scopes:
                yield outer
            outer = outer.parent

    def may_define(self, name: str) -> bool:
        """Whether a dotted name is here in a form that we do not list: aliased, or unparsed."""
        owner, _, word = name.rpartition(".")
        owners = () if self.has_errors else self.named.get(owner, ())
        spans = [each.statement.byte_range for each in owners] or [(0, len(self.source))]
        for start, end in _occurrences(word.removesuffix("=").encode(), self.source, spans):
            node = self._root.descendant_for_byte_range(start, end)
            if node is None or "comment" in node.type or self.source.startswith(b" as ", end):
                continue
            if self.has_errors:  # Even a string may be code that an open quote swallowed.
                return True
            if "string" not in node.type and not self._accounts_for(start, end):
                return True
            is_own = owner and self.source.endswith((b"self.", b"this."), 0, start)
            if is_own and self.source.startswith((b" = ", b": "), end):  # An attribute now.
                return True
        return False

    def _accounts_for(self, start: int, end: int) -> bool:
        """Whether a word is a listed definition's name, or is merely used by one."""
        index = bisect_right(self.symbols, start, key=lambda symbol: symbol.statement.start_byte)
        symbol = self.symbols[index - 1] if index else None
        if symbol and end == symbol.name_node.end_byte:
            return True
        while symbol:
            if (symbol.is_callable or symbol.kind in DATA) and end <= symbol.statement.end_byte:
                return True
            symbol = self.symbols[index - 2] if symbol.kind == "field" and index > 1 else None
            index -= 1
        return False


class Symbol:
    """Most never change, so all that is costly is worked out on demand."""

    def __init__(
        self,
        outline: Outline,
        kind: str,
        name: str,
        parent: "Symbol | None",
        statement: Node,
        name_node: Node,
        definition: Node,
        access: bool | None,
    ) -> None:
        self.outline = outline
        self.kind = kind
        self.is_callable = kind in ("function", "method")
        self.name = name
        self.owner, _, self.short_name = name.rpartition(".")
        self.parent = parent
        self.statement = statement  # With any decorators and `export` in front.
        self.name_node = name_node
        self.definition = definition  # What has the parameters and the body.
        self.text = outline.source[statement.start_byte : statement.end_byte]
        self.access = access  # What a `private` section or `public extension` around it says.
        self.members: list[Symbol] = []
        if parent:
            parent.members.append(self)

    @cached_property
    def signature(self) -> str:
        return signature_of(self.statement, self.definition, self.outline.parsed)

    @cached_property
    def decorators(self) -> list[str]:
        nodes = (node for node in self.statement.children if node.type == "decorator")
        return [f"@{text_of(node.named_child(0))}" for node in nodes]

    @cached_property
    def documentation(self) -> str:
        """Its docstring in Python, and elsewhere the comment right above it."""
        if self.outline.language.family != "python":
            return comment_above(self.statement, self.outline.source)
        body = field(self.definition, "body")
        first = text_of(body.named_child(0)) if body and body.named_child_count else ""
        return first if first.startswith(('"', "'", 'r"')) else ""

    @cached_property
    def binding(self) -> list[str]:
        """The decorators that make a Python method a property, or its class's."""
        marks = (mark for each in self.outline.named[self.name] for mark in each.decorators)
        return list(dict.fromkeys(mark for mark in marks if re.fullmatch(_BINDING, mark)))

    @cached_property
    def nameless_text(self) -> bytes:
        source, name = self.outline.source, self.name_node
        before = source[self.statement.start_byte : name.start_byte]
        return before + source[name.end_byte : self.statement.end_byte]

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(re.findall(rb"\w+", self.nameless_text))

    @cached_property
    def bases(self) -> list[str]:
        """The types that it takes members from: those that it extends, names or is made by."""
        if self.kind in DATA or self.kind == "type":
            aliased = after(self.definition, "=") if self.kind == "type" else None
            parts = [aliased or field(self.definition, "right", "value", "type")]
            for part in parts:
                parts += part.named_children if part and _only_combines(part) else []
            leaves = (part for part in parts if part and not _only_combines(part))
            texts = (re.sub(_MAPPED, r"\1<", text_of(part)) for part in leaves)
            named = (re.match(r"(?:new )?([\w$.:]+)(?=$|[<\[(])", text) for text in texts)
            text = " ".join(name[1] for name in named if name)
        else:
            text = re.sub(_MAPPED, r"\1<", self.signature.partition(f" {self.short_name}")[2])
        while (plainer := re.sub(_NOT_BASES, "", text)) != text:
            text = plainer
        names = re.findall(r"[\w$][\w$.]*", text.replace("::", "."))
        return [name for name in names if name not in _KEYWORDS]

    @property
    def is_overloadable(self) -> bool:
        return self.outline.language.overloads or self.definition.type in _SIGNATURES

    @property
    def is_overload_body(self) -> bool:
        """Whether it is the code behind TypeScript's overloads, which callers never see."""
        return not self.is_overloadable and self.outline.named[self.name][0].is_overloadable

    @property
    def is_declared_elsewhere(self) -> bool:
        """Whether it only fulfils another declaration, which is the one that users rely on."""
        if not self.is_overloadable:
            return self.is_overload_body
        is_marked = re.search(r"^[^(]*\b(override|actual) | override$", self.signature)
        return bool(is_marked) or b"@Override" in self.text.partition(b"(")[0]

    @property
    def has_stand_in(self) -> bool:
        """Whether the language, or a base class, would answer in this member's place."""
        if not self.owner:
            return False
        constructor = f" {self.owner.rpartition('.')[2]}()"
        is_given = self.signature.endswith((constructor, "= delete", "= default"))
        name = re.escape(self.short_name).encode()
        overrides = (
            rb"^[^(]*[Oo]verride\b"
            rb"|\b(super\b(?!\.|\(.*\)\.)|(super(\(.*?\))?\.?|parent::|base\.)%s\b)"
        )
        may_override = re.search(rb"verride|super|parent::|base\.", self.text)  # Spares a compile.
        return bool(
            is_given
            or re.fullmatch(self.outline.language.given, self.short_name)
            or (may_override and re.search(overrides % name, self.text))
        )

    @cached_property
    def visible(self) -> bool:
        """Whether its own marks open it to whoever can reach its class or module."""
        outline, language, parent = self.outline, self.outline.language, self.parent
        if b"#if " in outline.source[self.statement.start_byte : self.name_node.start_byte]:
            return False  # The build decides.
        if self.access is False or self.short_name in outline.concealed:
            return False
        opening = signature_of(
            self.statement, self.definition, outline.parsed, self.name_node.end_byte
        )
        if parent and parent.definition.type == "internal_module":  # A namespace in TypeScript.
            return opening.startswith("export ") or "declare " in parent.signature
        if parent and "protected " in opening and re.search(r"final |sealed ", parent.signature):
            return False
        follows_owner = parent and parent.kind in ("interface", "variant")
        if self.access or self.kind == "variant" or (follows_owner and language.overloads):
            return not re.search(r"(private|internal) ", opening)
        return bool(re.search(language.visible_member if parent else language.visible, opening))

    @cached_property
    def notes(self) -> bytes:
        """Its comments and attributes, and itself as far as the line of its name."""
        outer = self.statement.parent
        whole = outer if outer and outer.type == "expression_statement" else self.statement
        return _notes(whole, self.name_node, self.outline.source)

    @property
    def is_disowned(self) -> bool:
        """Whether its name or its documentation, or its class's, warns users off."""
        texts = (each.documentation for each in (self, self.parent) if each)
        says_so = (re.search(_DISOWNING, text) for text in texts)
        return bool(re.match(_INNER, self.short_name)) or any(says_so)

    @property
    def is_supported(self) -> bool:
        """Whether its authors have not marked it, or a module or `impl` around it, as internal."""
        # A bare `:nodoc:` hides a module's methods, but not the classes and modules in it.
        is_method = self.is_callable and not self.parent
        for depth, scope in enumerate(self.outline.scopes_around(self.statement)):
            notes = _notes(scope, field(scope, "name", "type") or scope, self.outline.source)
            mark = re.search(_UNSUPPORTED, notes)
            if mark and (mark[0] != b":nodoc:" or (is_method and not depth)):
                return False
        # Ruby's grammar keeps the comment on a first member outside the body.
        comment = self.documentation.encode() if self.outline.language.family == "ruby" else b""
        return not re.search(_UNSUPPORTED, comment + self.notes)


def _only_combines(part: Node) -> bool:
    """Whether it has the members of the types in it. A Go field with no name embeds its type."""
    is_embedding = part.type == "field_declaration" and not field(part, "name", "declarator")
    return is_embedding or part.type in _COMBINED


def _notes(node: Node, name: Node, source: bytes) -> bytes:
    line_end = source.find(b"\n", name.start_byte, node.end_byte + 80)
    start, note = node.start_byte, node.prev_named_sibling
    while note and note.type.endswith(("comment", "attribute_item")):
        start, note = note.start_byte, note.prev_named_sibling
    return source[start : line_end if line_end > 0 else name.end_byte]


def _occurrences(
    word: bytes, source: bytes, spans: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """A pattern that starts with a word boundary would search twenty times more slowly."""
    for end, last in spans if word else ():
        while (start := source.find(word, end, last)) >= 0:
            end = start + len(word)
            if not re.search(rb"\w", source[start - 1 : start] + source[end : end + 1]):
                yield start, end
