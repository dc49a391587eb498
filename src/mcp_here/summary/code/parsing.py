"""Finds the definitions in a source file, by a walk over tree-sitter's tree."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from mcp_here.summary.code.languages import Language
from mcp_here.summary.code.outline import DATA, Outline, Symbol
from mcp_here.summary.code.syntax import child, field, names_in, parameters_of, plain_name, text_of

_MAX_DEPTH = 40
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_RUBY_MAKERS = ("Struct", "Class", "Data")
_ACCESS = (b"public", b"protected", b"private")
_RUBY_PROTECTED = ("identifier", b"protected")
_CONSTRUCTORS = ("constructor", "__construct")


def parse(path: str, language: Language, content: bytes) -> Outline:
    parsed = source = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    if language.masked:  # Every offset still holds in the source.
        parsed = re.sub(
            language.masked,
            lambda match: (match[1] or b"").ljust(len(match[0]), language.mask),
            source,
        )
    root = tree_sitter.Parser(_grammar(language.grammar)).parse(parsed).root_node
    outline = Outline(path, language, source, parsed, root)
    _Finder(outline).walk(root, _Context())
    return outline


class _Context(NamedTuple):
    """Where the walk is."""

    scope: str = ""  # What each name starts with.
    parent: Symbol | None = None
    wrapper: Node | None = None
    access: bool | None = None
    receiver: str = ""  # In `__init__`, where only what is assigned to `self.` counts.
    depth: int = 0


class _Finder:
    """Adds each definition that it meets to the outline."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._language = language = outline.language
        self._through = {"ERROR", *language.through.split()}
        self._wrappers = language.wrappers.split()
        self._scopes = language.scopes.split()

    def walk(self, holder: Node, context: _Context) -> None:
        kinds = self._language.symbols
        at = context._replace(depth=context.depth + 1)
        for node in holder.named_children if at.depth < _MAX_DEPTH else ():
            if node.type in kinds:
                self._define(node, at)
            elif node.type in self._through:
                is_private = re.compile(self._language.private_block).match(
                    self._outline.source, node.start_byte
                )
                self.walk(node, at._replace(access=False) if is_private else at)
            elif node.type in self._wrappers:
                is_group = node.start_point.row < node.end_point.row and child(node, "(")
                self.walk(node, at._replace(wrapper=None if is_group else at.wrapper or node))
            elif node.type in self._scopes:
                self._enter(node, at)
            elif node.type in ("access_specifier", "identifier") and node.text in _ACCESS:
                # What Ruby protects is for other instances, not for heirs as in C++.
                is_shut = node.text == b"private" or (node.type, node.text) == _RUBY_PROTECTED
                at = at._replace(access=False if is_shut else None)

    def _enter(self, scope: Node, at: _Context) -> None:
        if body := field(scope, "body"):
            name = plain_name(field(scope, "name", "type", "value"))
            is_open = "public" in text_of(child(scope, "modifiers")).split()
            self.walk(body, at._replace(scope=f"{at.scope}{name}.", access=is_open or at.access))

    def _define(self, node: Node, at: _Context) -> None:
        kind, definition = self._language.symbols[node.type], node
        if kind == "class" and (keyword := child(node, "interface", "struct", "enum", "extension")):
            kind = keyword.type  # Kotlin and Swift have one node for all of them.
        if kind == "extension":
            return self._enter(node, at)
        if kind == "variable" and (value := field(node, "value", "right")):
            if value.type in _FUNCTION_VALUES or value.type == "class":
                kind, definition = "class" if value.type == "class" else "function", value
            elif value.type == "object" and text_of(field(node, "left")) == "module.exports":
                return self.walk(value, at)
        if kind == "module" and _is_for_tests(node):
            return
        if node.type.endswith("_specifier") and not field(node, "body"):
            return  # A mention of a type.
        statement, names = at.wrapper or node, names_in(node)
        access = None if node.type == "singleton_method" or kind == "constant" else at.access
        symbol = None
        for name_node in names or ([node] if child(statement, "default") else []):
            for own_kind, name in self._named(kind, node, name_node, at):
                symbol = Symbol(
                    self._outline,
                    own_kind,
                    name,
                    at.parent,
                    statement,
                    name_node,
                    definition,
                    access,
                )
                self._outline.symbols.append(symbol)
        self._look_inside(symbol, definition, at)

    def _named(
        self, kind: str, node: Node, name_node: Node, at: _Context
    ) -> Iterator[tuple[str, str]]:
        """The exact kind and whole name of what a name defines, if it defines anything."""
        name, scope = plain_name(name_node), at.scope
        if name_node == node and node.child_count:
            name = "constructor" if node.type == "primary_constructor" else "default"
        if at.receiver and not (name.startswith(at.receiver) and kind == "variable"):
            return
        name = name.removeprefix(at.receiver)
        if kind == "attribute":
            macro = text_of(at.wrapper and field(at.wrapper, "method"))
            endings = {"attr_reader": [""], "attr_writer": ["="], "attr_accessor": ["", "="]}
            yield from (("field", f"{scope}{name[1:]}{end}") for end in endings.get(macro, ()))
            return
        if kind == "prototype":
            declares = name_node.parent
            kind = "function" if declares and declares.type == "function_declarator" else "variable"
        if name_node.type == "member_expression":
            name = re.sub(r"^(module\.)?exports\.|prototype\.", "", name)
            name = "default" if name == "module.exports" else name
        elif kind in DATA and not re.fullmatch(r"[\w$#]+", name):
            return  # It assigns to something else's member, or takes a value apart.
        elif kind == "constant" and node.type == "assignment" and name_node.type != "constant":
            return  # A local variable, in Ruby.
        # In C, `TEST(a, b) {}` parses as a function that is named after the macro.
        if kind == "function" and name.isupper() and field(node, "declarator"):
            return
        if not name or _is_incidental(node, name_node):
            return
        if receiver := field(node, "receiver"):
            scope = re.sub(r"\[.*|\)", "", text_of(receiver)).split()[-1].strip("(*") + "."
        elif node.type == "singleton_method":
            name = f"self.{name}"
        if kind == "variable" and name.isupper():
            kind = "constant"
        elif "." in scope + name and not (at.parent and at.parent.kind == "module"):
            kind = {"function": "method", "variable": "field"}.get(kind, kind)
        yield kind, scope + name

    def _look_inside(self, symbol: Symbol | None, definition: Node, at: _Context) -> None:
        at = at._replace(wrapper=None)
        if symbol and symbol.is_callable:
            if symbol.short_name == "__init__":
                self.walk(field(definition, "body") or definition, at._replace(receiver="self."))
            elif symbol.short_name in _CONSTRUCTORS and self._language.field_parameter:
                self._declare_fields(definition, self._language.field_parameter, at)
            return
        inside = at
        if symbol:
            closed = False if definition.type == "class_specifier" else None
            inside = _Context(f"{symbol.name}.", symbol, access=closed, depth=at.depth)
        if definition.type == "record_declaration":
            self._declare_fields(definition, b"", inside._replace(access=True))
        # In C, a type's body is often inside a typedef.
        holder = child(definition, "struct_specifier", "enum_specifier") or definition
        body = field(holder, "body") or _inline_members(holder)
        if holder.type == "enum_specifier" and not child(holder, "class", "struct"):
            self.walk(body or holder, at)  # Its constants are named without it.
        elif symbol and (body or symbol.kind not in DATA):
            self.walk(body or holder, inside)

    def _declare_fields(self, constructor: Node, mark: bytes, at: _Context) -> None:
        listed = parameters_of(constructor)
        for node in listed.named_children if listed else ():
            if "parameter" in node.type and re.search(mark, node.text or b""):
                for name in names_in(node):
                    whole = at.scope + text_of(name)
                    self._outline.symbols.append(
                        Symbol(
                            self._outline, "field", whole, at.parent, node, name, node, at.access
                        )
                    )


def _inline_members(value: Node) -> Node | None:
    """The braces in `a: { b: T }` and `A = { b: 1 } as const`, or a block for `Struct.new`."""
    if (made := field(value, "right")) and text_of(field(made, "receiver")) in _RUBY_MAKERS:
        return field(made, "block")
    holder = child(value, "type_annotation", "as_expression")
    return holder and child(holder, "object_type", "object")


def _is_for_tests(module: Node) -> bool:
    is_marked = text_of(module.prev_named_sibling) == "#[cfg(test)]"
    return is_marked or text_of(field(module, "name")) in ("test", "tests")


def _is_in_a_handler(assignment: Node) -> bool:
    block = assignment.parent and assignment.parent.parent
    clause = block and block.parent
    return bool(clause and clause.type == "except_clause")


def _is_incidental(node: Node, name: Node) -> bool:
    """Whether it is there for the file's own sake: an import, include guard, logger or the like."""
    if node.type in ("preproc_def", "mod_item"):
        return not field(node, "value", "body")
    if node.type == "assignment" and _is_in_a_handler(node):
        return True  # It stands in for an import that failed.
    value = field(node, "right", "value")
    called = value and field(value, "function")
    return text_of(called).endswith(("require", "getLogger", "TypeVar", "ParamSpec"))


@cache
def _grammar(name: str) -> tree_sitter.Language:
    """Loads only the compiled module. Importing its package takes longer than a small summary."""
    package, _, function = name.partition(".")
    found = find_spec(package)
    spec = found and PathFinder.find_spec(f"{package}._binding", found.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError(f"No module named '{package}'")
    binding = module_from_spec(spec)
    spec.loader.exec_module(binding)
    return tree_sitter.Language(getattr(binding, function)())
