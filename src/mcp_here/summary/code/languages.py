"""The languages whose symbols we list. To add one, add a row here and its grammar's wheel.

A row names tree-sitter's node types. Queries would say the same more briefly, but compiling one
takes longer than all the rest of a small summary.
"""

from typing import Literal, NamedTuple

_NEVER = "(?!)"


class Language(NamedTuple):
    family: str  # Code can move between the languages of one family.
    grammar: str  # `module.function`
    symbols: dict[str, str]  # Each defining node's kind. Any but a function may have members.
    through: str  # Nodes that merely hold definitions.
    wrappers: str = ""  # Nodes that belong to the one definition in them, as `export` does.
    scopes: str = ""  # Nodes that lend their name to the definitions in them.
    # What a public definition looks like, from its first keyword to the end of its name.
    public: str = ""
    public_member: str = ""
    inner_paths: str = _NEVER  # Files with no public definitions, besides the usual ones.
    program: bytes = _NEVER.encode()  # What shows that a file is no library.
    export_list: bytes = _NEVER.encode()  # A statement that makes the names in its group public.
    list_is_whole: bool = False  # Whether a file with such a list has no other public names.
    private_list: bytes = _NEVER.encode()  # A statement that hides the names in its group.
    private_block: bytes = _NEVER.encode()  # How a block starts that hides all that is in it.
    default_export: bytes = _NEVER.encode()  # Its group is a name that callers never spell.
    mixin: bytes = _NEVER.encode()  # A statement that brings in names without listing them.
    # What callers depend on, besides how many parameters there are.
    callers_use: Literal["count", "names", "types"] = "count"
    overloads: bool = False
    masked: bytes = b""  # Text that would mislead the parser. Its one group is left in place.


def _kinds(**nodes: str) -> dict[str, str]:
    return {node: kind for kind, names in nodes.items() for node in names.split()}


_PYTHON = Language(
    "python",
    "tree_sitter_python.language",
    _kinds(function="function_definition", **{"class": "class_definition"}),
    "block if_statement elif_clause else_clause try_statement except_clause",
    wrappers="decorated_definition",
    public=r"\s(?!_)\w+$",
    public_member=r"\s((?!_)\w+|__\w+__)$",
    export_list=rb"__all__\b[^=\n]{0,40}= *([\[(][^\])]*)",
    list_is_whole=True,
    private_block=rb"if __name__ ==",
    mixin=rb"from \S+ import \*|def __getattr__",
    callers_use="names",
)
_JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript.language",
    _kinds(
        function="function_declaration generator_function_declaration function_signature"
        " method_definition method_signature abstract_method_signature",
        binding="variable_declarator field_definition public_field_definition"
        " assignment_expression",
        interface="interface_declaration",
        enum="enum_declaration",
        type="type_alias_declaration",
        **{"class": "class_declaration abstract_class_declaration"},
    ),
    "expression_statement",
    wrappers="export_statement lexical_declaration variable_declaration ambient_declaration",
    export_list=rb"\bexport(?:s(?:\.\w+)? =| default| =| type(?= \{))? (\{[^{}]*\}|[\w$]+)",
    default_export=rb"(?:module\.exports =|export default) (?:async |function |class )*([\w$]*)",
    mixin=rb"export \* from .*",
    scopes="internal_module",
    public=r"^(export|module\.exports|exports)\b",
    public_member=r"^(?!.*(\bprivate\b|#|\b_\w*$))",
)
_TYPESCRIPT = _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_typescript")
_TSX = _JAVASCRIPT._replace(grammar="tree_sitter_typescript.language_tsx")
_GO = Language(
    "go",
    "tree_sitter_go.language",
    _kinds(
        function="function_declaration method_declaration method_elem", type="type_spec type_alias"
    ),
    "interface_type",
    wrappers="type_declaration",
    program=rb"(?m)^package main$",
    public=r"^(?!func \((\w+ )?\*?[a-z]\w*(\[.*\])?\)).*\b[A-Z]\w*$",
    public_member=r"^[A-Z]",
    mixin=rb"\n\t\*?(?:\w+\.)?[A-Z]\w*(?=\n)",
    callers_use="types",
)
_RUST = Language(
    "rust",
    "tree_sitter_rust.language",
    _kinds(
        function="function_item function_signature_item",
        struct="struct_item union_item",
        enum="enum_item",
        interface="trait_item",
        type="type_item",
        macro="macro_definition",
    ),
    "",
    scopes="impl_item mod_item",
    public=r"^pub\s",
    public_member=r"^pub\s",
    inner_paths=r"(^|/)main\.rs$",
    private_block=rb"(pub\(\w+\) )?mod ",
    mixin=rb"pub use [\w:]+::\*",
    callers_use="types",
    overloads=True,  # One type can implement `From` many times.
)
_JAVA = Language(
    "java",
    "tree_sitter_java.language",
    _kinds(
        function="method_declaration constructor_declaration",
        property="property_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        struct="struct_declaration",
        **{"class": "class_declaration record_declaration"},
    ),
    "enum_body_declarations",
    public=r"\bpublic\b",
    public_member=r"^(?!.*\bprivate\b).*\b(public|protected)\b",
    callers_use="types",
    overloads=True,
)
_CSHARP = _JAVA._replace(
    family="c#",
    grammar="tree_sitter_c_sharp.language",
    through="namespace_declaration file_scoped_namespace_declaration declaration_list"
    " preproc_if preproc_elif preproc_else",
)
_C = Language(
    "c",
    "tree_sitter_c.language",
    _kinds(
        function="function_definition",
        prototype="declaration field_declaration",
        struct="struct_specifier union_specifier",
        enum="enum_specifier",
        type="type_definition",
        **{"class": "class_specifier"},
    ),
    "preproc_if preproc_ifdef preproc_elif preproc_else linkage_specification declaration_list"
    " namespace_definition",
    wrappers="template_declaration",
    public=_NEVER,  # The API is what the headers declare.
    private_block=rb"namespace\s+([\w:]*(details?|internal|impl)\b|\{)",
    callers_use="types",
    masked=rb"""(?mx)
        (?<=\)\n\{) (?s:.*?) (?=^\}|\Z)                 # A function's body.
      | (?<==) \s+ [A-Z_]+ \( [^;]{0,999}                    # An initialiser made by a macro.
      | ^[A-Z_]{4,}$                                    # BEGIN_DECLS
      | (?:(?<=class)|(?<=struct)) \ [A-Z_]{3,}\w* (?=\ (?!final)\w+\s*[:{])  # class API Name
      | ^[A-Z_]{4,}\( ([\w\ *]{1,99}) \) (?=\s+\w+\()    # API(int) name(
    """,
)
_CPP = _C._replace(grammar="tree_sitter_cpp.language", overloads=True)
_HEADER = _CPP._replace(public="", inner_paths=r"^(?!.*\binclude/)(.*/)?src/")
_RUBY = Language(
    "ruby",
    "tree_sitter_ruby.language",
    _kinds(function="method singleton_method", **{"class": "class"}),
    "body_statement singleton_class if then else",
    wrappers="call argument_list",  # `private def name`
    scopes="module",
    public=r"^(?!private|protected)",
    public_member=r"^(?!private|protected)",
    private_list=rb"\bprivate(?:_class_method|_constant)? (:.*)",
    mixin=rb"\b(?:include|extend|prepend) [A-Z].*|def method_missing",
)
_PHP = Language(
    "php",
    "tree_sitter_php.language_php",
    _kinds(
        function="function_definition method_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        **{"class": "class_declaration trait_declaration"},
    ),
    "namespace_definition compound_statement if_statement",
    public_member=r"^(?!.*\bprivate\b)",
    mixin=rb"[ \t]use [A-Z\\].*|function __call",
)

_BY_SUFFIX = {
    suffix: language
    for suffixes, language in (
        ("py pyi", _PYTHON),
        ("js jsx mjs cjs", _JAVASCRIPT),
        ("ts mts cts", _TYPESCRIPT),
        ("tsx", _TSX),
        ("go", _GO),
        ("rs", _RUST),
        ("java", _JAVA),
        ("cs", _CSHARP),
        ("c", _C),
        ("cc cpp cxx", _CPP),
        ("h hh hpp hxx", _HEADER),
        ("rb", _RUBY),
        ("php", _PHP),
    )
    for suffix in suffixes.split()
}


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None
