"""The languages whose symbols we list. To add one, add a row here and its grammar's wheel.

A row names tree-sitter's node types. Queries would say the same more briefly, but compiling one
takes longer than all the rest of a small summary.
"""

from typing import Literal, NamedTuple

_NEVER = rb"\A(?!)"
_CLASS_RESTRICTIONS = (r"^[^(]*\bprotected ", r"\b(final|sealed|abstract) (\w+ )*(class|record) ")
_NEEDS_AN_INSTANCE = (
    r"^(?!(export )?(async )?function |[^(]*\b(static|const|let|class|record|enum|interface) )"
)


class Language(NamedTuple):
    family: str  # Code can move between the languages of one family.
    grammar: str  # `module.function`
    symbols: dict[str, str]  # Each defining node's kind.
    through: str  # Nodes that merely hold definitions.
    wrappers: str = ""  # Nodes that belong to the one definition in them, as `export` does.
    scopes: str = ""  # Nodes that lend their name to the definitions in them.
    # What a visible definition looks like, from its first keyword to the end of its name.
    visible: str = ""
    visible_member: str = ""
    private_list: bytes = _NEVER  # A statement that hides the names in its group.
    private_block: bytes = _NEVER  # How a block starts that hides all that is in it.
    field_parameter: bytes = b""  # How a constructor's parameter looks if it declares a field.
    mixin: bytes = _NEVER  # A statement that brings in members without listing them.
    given: str = "constructor|toString"  # What every object has, defined or not.
    # What callers depend on. JavaScript lets them leave out any argument.
    callers_use: Literal["order", "count", "unions", "names", "types", "labels"] = "count"
    restrictions: tuple[str, ...] = ()  # Each is a break if a signature starts to match it.
    spellings: tuple[tuple[str, str], ...] = ()  # Of one type, each with the one to compare.
    aliases: tuple[bytes, ...] = ()  # Statements that give a `type` another `name`.
    overloads: bool = False
    masked: bytes = b""  # Text that would mislead the parser. Its one group is left in place.
    mask: bytes = b" "


def _kinds(**nodes: str) -> dict[str, str]:
    return {node: kind.rstrip("_") for kind, names in nodes.items() for node in names.split()}


def _alias(opening: bytes) -> bytes:
    """A generic one is taken to pass its parameters on as they are."""
    meaning = rb"(?P<type>(?:\[[^]\n]*+\]|[^;\n/[]){1,200}?)(?(2)<[^<>\n]*>) *(;|//|$)"
    return rb"(?m)^%s (?P<name>\w+)(<[^<>\n]*>)? = %s" % (opening, meaning)


_PYTHON = Language(
    "python",
    "tree_sitter_python.language",
    _kinds(
        function="function_definition",
        class_="class_definition",
        variable="assignment",
        type="type_alias_statement",
    ),
    "block if_statement elif_clause else_clause try_statement except_clause expression_statement",
    wrappers="decorated_definition",
    visible=r"\b((?!_)\w+|__version__)$",
    # Python 3 never calls Python 2's special methods.
    visible_member=r"\b(?!_)\w+$|def __(?!(nonzero|cmp|unicode|\w+slice|[ri]?div|long)__)\w+__$",
    private_block=rb"if __name__ ==",
    mixin=rb"def __getattr__",
    given="__(init|new|del|repr|str|eq|ne|hash|format|setattr|[gs]etstate|reduce|(deep)?copy|dir"
    "|post_init|init_subclass)__",
    callers_use="names",
)
_JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript.language",
    _kinds(
        function="function_declaration generator_function_declaration function_signature"
        " method_definition method_signature abstract_method_signature function_expression"
        " arrow_function",
        variable="variable_declarator field_definition public_field_definition"
        " assignment_expression property_signature pair",
        variant="enum_assignment property_identifier",
        class_="class_declaration abstract_class_declaration class",
        interface="interface_declaration",
        enum="enum_declaration",
        type="type_alias_declaration",
        module="internal_module",
    ),
    "expression_statement object_type intersection_type",
    wrappers="export_statement lexical_declaration variable_declaration ambient_declaration",
    visible=r"^(?!.*\._\w*$)",
    visible_member=r"^(?!.*(\bprivate\b|#|\b_\w*['\"]?$))",
    mixin=rb"\.\.\.[\w.]+,?\s*[\n}]",
    callers_use="order",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    grammar="tree_sitter_typescript.language_typescript",
    field_parameter=rb"\b(public|protected|readonly) ",
    callers_use="unions",
    restrictions=(*_CLASS_RESTRICTIONS, _NEEDS_AN_INSTANCE),
)
_TSX = _TYPESCRIPT._replace(grammar="tree_sitter_typescript.language_tsx")
_GO = Language(
    "go",
    "tree_sitter_go.language",
    _kinds(
        function="function_declaration method_declaration method_elem",
        type="type_spec type_alias",
        constant="const_spec",
        variable="var_spec field_declaration",
    ),
    "interface_type struct_type field_declaration_list const_declaration var_declaration"
    " var_spec_list",
    wrappers="type_declaration",
    visible=r"^(?!func \((\w+ )?\*?[a-z]\w*(\[.*\])?\)).*\b[A-Z]\w*$",
    visible_member=r"\b[A-Z]\w*$",
    mixin=rb"\n\t\*?(?:\w+\.)?\w+(?=\n| +(?:`|//))",
    callers_use="types",
    spellings=((r"\bos\.(?=FileMode|FileInfo|DirEntry|PathError)", "fs."), (r"\bbyte\b", "uint8")),
    aliases=(_alias(rb"type"), rb"(?m)^type (?P<name>\w+) (?P<type>func\([^\n/]*)"),
)
_RUST = Language(
    "rust",
    "tree_sitter_rust.language",
    _kinds(
        function="function_item function_signature_item",
        struct="struct_item union_item",
        enum="enum_item",
        variant="enum_variant",
        interface="trait_item",
        type="type_item associated_type",
        constant="const_item static_item",
        variable="field_declaration",
        macro="macro_definition",
        module="mod_item",
    ),
    "foreign_mod_item declaration_list",
    scopes="impl_item",
    visible=r"^pub\s",
    visible_member=r"^pub\s",
    callers_use="types",
    restrictions=(r"\bunsafe fn ", r"^(?!.*\(pub )"),
    aliases=(_alias(rb"(?:pub\S* )?type"), rb"(?P<type>\b[A-Z]\w*) as (?P<name>[A-Z]\w*)(?=[,;}])"),
    overloads=True,  # One type can implement `From` many times.
)
_JAVA = Language(
    "java",
    "tree_sitter_java.language",
    _kinds(
        function="method_declaration constructor_declaration annotation_type_element_declaration"
        " delegate_declaration",
        property="property_declaration event_declaration",
        variable="variable_declarator",
        variant="enum_constant enum_member_declaration",
        class_="class_declaration record_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        struct="struct_declaration",
    ),
    "enum_body_declarations",
    wrappers="field_declaration constant_declaration event_field_declaration variable_declaration",
    visible=r"\bpublic\b",
    visible_member=r"^(?!.*\bprivate\b).*\b(public|protected)\b",
    callers_use="types",
    restrictions=(*_CLASS_RESTRICTIONS, _NEEDS_AN_INSTANCE),
    overloads=True,
)
_CSHARP = _JAVA._replace(
    family="c#",
    grammar="tree_sitter_c_sharp.language",
    through="namespace_declaration file_scoped_namespace_declaration declaration_list"
    " preproc_if preproc_elif preproc_else",
    spellings=((r"\?", ""),),  # On a class, it only brings warnings.
    aliases=(_alias(rb"using"),),
)
_KOTLIN = Language(
    "java",
    "tree_sitter_kotlin.language",
    _kinds(
        function="function_declaration primary_constructor secondary_constructor",
        variable="property_declaration",
        variant="enum_entry",
        class_="class_declaration object_declaration",
        type="type_alias",
    ),
    "class_body enum_class_body companion_object",
    visible=r"^(?!.*\b(private|internal) )",
    visible_member=r"^(?!.*\b(private|internal) )",
    private_block=rb"private |internal ",
    field_parameter=rb"\bva[lr] ",
    callers_use="types",
    restrictions=(r"^[^(]*\bprotected ", r"^[^(]*\bval "),
    spellings=((r"^\((.*)\)\?$", r"\1"),),
    aliases=(_alias(rb" *(?:\w+ )?typealias"),),
    overloads=True,
    masked=rb"(?<=[^\s{;,]) ()(?=\})",  # The grammar wants an end to a member before `}`.
    mask=b";",
)
_SWIFT = Language(
    "swift",
    "tree_sitter_swift.language",
    _kinds(
        function="function_declaration protocol_function_declaration init_declaration"
        " subscript_declaration",
        variable="property_declaration protocol_property_declaration",
        variant="enum_entry",
        class_="class_declaration",
        interface="protocol_declaration",
        type="typealias_declaration associatedtype_declaration",
    ),
    "",
    visible=r"\b(public|open) (?!.* _\w*$)",
    visible_member=r"\b(public|open) (?!.* _\w*$)",
    callers_use="labels",
    spellings=(
        (r"[()]|\bVoid\b", ""),
        (r"\bOptional<([^<>]*)>", r"\1?"),
        (r"\bArray<([^<>]*)>", r"[\1]"),
        (r"\bDictionary<(\w+),([^<>]*)>", r"[\1:\2]"),
    ),
    masked=rb"@(?:escaping|Sendable|MainActor|autoclosure)\b()",  # They would swallow a `(`.
    restrictions=(r"\) (async )?throws( -> [^)]*)?$", r"^(?!.*\bopen (?!let ))"),
    aliases=(_alias(rb" *(?:\w+ )?typealias"),),
    overloads=True,
)
_C_KINDS = _kinds(
    function="function_definition",
    prototype="declaration field_declaration",
    class_="class_specifier",
    struct="struct_specifier union_specifier",
    enum="enum_specifier",
    type="type_definition alias_declaration",
)
_C = Language(
    "c",
    "tree_sitter_c.language",
    _C_KINDS,
    "preproc_if preproc_ifdef preproc_elif preproc_else linkage_specification declaration_list"
    " namespace_definition",
    wrappers="template_declaration",
    visible=_NEVER.decode(),  # The API is what the headers declare.
    private_block=rb"namespace\s+([\w:]*(details?|internal|impl)\b|\{)",
    callers_use="types",
    spellings=((r"^const ", ""),),
    aliases=(_alias(rb" *using"), rb"(?m)^ *typedef (?P<type>[\w:<>,* ]{1,99}?) ?\b(?P<name>\w+);"),
    masked=rb"""(?mx)
        (?<=\)\n\{) .* (?:\n(?!\}).*)*+                 # A function's body.
      | (?<==) \s+ [A-Z_]+ \( [^;]{0,999}                    # An initialiser made by a macro.
      | ^@import\ .*                                    # Objective-C's.
      | ^[A-Z_]{4,}$                                    # BEGIN_DECLS
      | (?:(?<=class)|(?<=struct)) \ [A-Z_]{3,}\w* (?=\ (?!final)\w+\s*[:{])  # class API Name
      | ^\ *[A-Z]\w*_[A-Z]+ (?=\ [\w:<>]+[\ *&]+[\w:]+\()    # LIB_API int name(
      | ^[A-Z_]{4,}\( ([\w\ *]{1,99}) \) (?=\s+\w+\()    # API(int) name(
    """,
)
_CPP = _C._replace(grammar="tree_sitter_cpp.language", overloads=True)
_UNRESERVED = r"^(?!.*(\b_\w*|\w__\w*|_)$)"
_HEADER = _CPP._replace(
    symbols=_C_KINDS | _kinds(variant="enumerator", macro="preproc_def preproc_function_def"),
    visible=_UNRESERVED,
    visible_member=_UNRESERVED,
    given="~.*",
    mixin=rb"using \w+::.*",
)
# Ruby itself calls these hooks.
_OPEN_IN_RUBY = (
    r"^(?!private|protected|def (self\.)?(method|respond_to|const)_missing\b"
    r"|def self\.(included|extended|inherited|prepended)\b)"
)
_RUBY = Language(
    "ruby",
    "tree_sitter_ruby.language",
    _kinds(
        function="method singleton_method",
        class_="class",
        constant="assignment",
        attribute="simple_symbol",
    ),
    "body_statement if then else",
    wrappers="call argument_list",  # `private def name`
    scopes="module singleton_class",
    visible=_OPEN_IN_RUBY,
    visible_member=_OPEN_IN_RUBY,
    given="initialize|to_s|inspect",
    private_list=rb"\bprivate(?:_class_method|_constant)? (:.*)",
    mixin=rb"\b(?:include|extend|prepend) [A-Z].*|def method_missing|extend self|module_function",
)
_PHP = Language(
    "php",
    "tree_sitter_php.language_php",
    _kinds(
        function="function_definition method_declaration",
        class_="class_declaration trait_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        variant="enum_case",
        constant="const_element",
        variable="property_element",
    ),
    "namespace_definition compound_statement if_statement",
    wrappers="const_declaration property_declaration",
    visible_member=r"^(?!.*\bprivate\b)",
    field_parameter=rb"\b(public|protected|readonly) ",
    callers_use="unions",
    restrictions=(*_CLASS_RESTRICTIONS, r"^(?![^(]*\bstatic )"),
    given="__(construct|destruct|clone|sleep|wakeup)",
    mixin=rb"[ \t]use [A-Z\\].*|function __(?:call|get)",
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
        ("kt", _KOTLIN),
        ("swift", _SWIFT),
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
