import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.changes import changes_in, compare

from mcp_here.summary import asides

BODY = "    total = sum(item.price for item in basket)\n    return round(total * tax)\n"


# A file's frame, then a public and a private member, each with NAME, PARAMS and a value.
LANGUAGES = {
    "a.py": ("class K:\n  x = 1\n{}", "  def NAME(self, ARGS): return 0\n", "  def _hid(s): 0\n"),
    "a.js": ("export class K {{ {} }}", "NAME(ARGS) { return 0 }\n", "#hid() {}\n"),
    "a.ts": ("export class K {{ {} }}", "NAME(ARGS): T { return 0 }\n", "private hid() {}\n"),
    "a.tsx": ("export class K {{ {} }}", "NAME = (ARGS) => <b>0</b>;\n", "private hid() {}\n"),
    "a.go": ("package p\n{}", "func (k *K) NAME(ARGS) int { return 0 }\n", "func (K) hid() {}\n"),
    "a.rs": (
        "pub struct K; impl K {{ {} }}",
        "pub fn NAME(ARGS) { 0 }\n",
        "pub(crate) fn hid() {}",
    ),
    "a.java": ("public class K {{ {} }}", "public int NAME(ARGS) { return 0; }", "void hid() {}"),
    "a.cs": ("namespace N; public class K {{ {} }}", "public int NAME(ARGS) => 0;", "T hid() {}"),
    "a.hpp": ("class API K {{ {} }};", "public: int NAME(ARGS) { 0; }", "private: int hid();"),
    "a.kt": ("class K {{\n{}}}", "fun NAME(ARGS): Int = 0\n", "internal fun hid() {}\n"),
    "a.swift": ("public struct K {{\n{}}}", "public func NAME(ARGS) { 0 }\n", "func hid() {}\n"),
    "a.rb": ("class K\n{}end\n", "def NAME(ARGS)\n 0\nend\n", "private\ndef hid\nend\n"),
    "a.php": ("<?php class K {{ {} }}", "function NAME(ARGS) { 0; }", "private function hid() {}"),
}
PARAMETERS = {"go": "X int", "rs": "X: u8", "java": "int X", "cs": "int X", "hpp": "int X"}


@pytest.mark.parametrize("path", LANGUAGES)
def test_each_language_reports_its_members(path):
    frame, public, private = LANGUAGES[path]
    parameter = (PARAMETERS | {"php": "$X", "kt": "X: Int", "swift": "X: Int"}).get(path[2:], "X")

    def member(name, parameters="a", value="0"):
        listed = ", ".join(parameter.replace("X", letter) for letter in parameters)
        return public.replace("NAME", name).replace("ARGS", listed).replace("0", value)

    old = member("Same") + member("Edit") + member("Grow") + member("Gone", "xyz") + private
    new = member("Fresh", "") + member("Same") + member("Edit", value="1") + member("Grow", "ab")
    found = compare({path: (frame.format(old), frame.format(new))})
    assert {change.replace("_hid", "hid").replace("#", "") for change in found} == {
        *("added K.Fresh", "modified K.Edit", "removed K.Gone!"),
        "signature K.Grow" + "!" * (path != "a.js"),  # There a caller may leave out any argument.
        "removed K.hid",
    }


def test_in_c_the_header_is_the_api():
    assert compare(
        {
            "lib.h": (
                "EXPORT(int) open(char *a);\nint shut(void);\n",
                "EXPORT(int) open(int a);\n",
            ),
            "lib.c": ("static char *help(void)\n{\n\treturn 0;\n}\n", ""),
        }
    ) == {"signature open!", "removed shut!", "removed help"}


@pytest.mark.parametrize(
    ("path", "frame", "old", "new", "breaks"),
    [
        ("a.py", "def f({}): pass", "a", "a, b=1", False),
        ("a.py", "def f({}): pass", "a", "a: int, *rest, c=1, **more", False),
        ("a.py", "def f({}): pass", "a, /", "b, /", False),
        ("a.py", "def f({}): pass", "a, *, b", "a, b", False),
        ("a.py", "def f({}): pass", "*, a=1, b=2", "*, b=2, a=1", False),
        ("a.py", "def f({}): pass", "a, *args, **kwargs", "a, b, *, c=1", False),
        ("a.py", "def f({}): pass", "a, *args, **kwargs", "a, b, *args, **kwargs", True),
        ("a.py", "def f({}): pass", "a, *args, **kwargs", "a, b=1, *args, **kwargs", False),
        ("a.py", "def f({}): pass", "a, *args, **kwargs", "b, c=1", True),
        ("a.py", "def f({}): pass", "a, *args, **kwargs", "a", True),
        ("a.py", "def f({}): pass", "*items", "items", True),
        ("a.py", "def f({}): pass", "a", "b", True),
        ("a.py", "def f({}): pass", "a, b", "b, a", True),
        ("a.py", "def f({}): pass", "a=1", "a", True),
        ("a.py", "def f({}): pass", "a, b=1", "a, *, b=1", True),
        ("a.py", "def f({}): pass", "a", "a, *, b", True),
        ("a.py", "def f({}): pass", "a, **more", "a", True),
        ("a.py", "{}: pass", "def f(a, b)", "@logged\ndef f(b, a)", True),
        ("a.py", "{} f(): pass", "def", "async def", True),
        ("a.py", "class K:\n  {}: 0", "@staticmethod\n  def f(a)", "def f(self, a)", True),
        ("a.py", "class K:\n  {}: 0", "@classmethod\n  def f(cls)", "def f(self)", True),
        ("a.py", "class K:\n  {}: 0", "def f(self)", "@classmethod\n  def f(cls)", False),
        ("a.ts", "export const f: ({0}) => void = ({0}) => 0", "a", "a, b", True),
        ("a.py", "class K:\n  {}def f(self): 0", "@property\n  ", "", True),
        ("a.py", "class K:\n  {}def f(self): 0", "", "@functools.cached_property\n  ", True),
        ("a.ts", "export const f: Handler = ({}) => 0", "a", "a, b", False),
        ("a.rs", "impl A {{ pub fn f() -> Option<&mut {}> {{}} }}", "A", "Self", False),
        ("a.java", "public class K {{ public void f({} a) {{}} }}", "int", "Integer", False),
        ("a.php", "<?php function f({} $a) {{}}", "int|string", "string | float | int", False),
        ("a.php", "<?php function f({} $a) {{}}", "int|string", "int", True),
        ("a.php", "<?php function f(): {} {{}}", "int|string", "int", False),
        ("a.ts", "export function f({}) {{}}", "a: T", "b: T, c?: T, ...d: T[]", False),
        ("a.ts", "export function f(a: {}) {{}}", "string | URL", "URL", True),
        ("a.php", "<?php function f({} $a) {{}}", "", "string", False),
        ("a.js", "const f = ({}) => 1\nmodule.exports = {{ f }}", "a", "a, b", False),
        ("a.js", "const f = ({}) => 1\nmodule.exports = {{ f }}", "a, b", "a", True),
        ("a.js", "const f = ({}) => 1", "a", "a, b", False),
        ("a.rb", "def f({}); end", "a", "b, c: 1, &block", False),
        ("a.rb", "def f({}); end", "a", "a, c:", True),
        ("a.go", "package p\nfunc F({}) {{}}", "a, b int", "x int, y int, z ...int", False),
        ("a.go", "package p\nfunc F() {} {{}}", "int", "(int, error)", True),
        ("a.go", "package p\nfunc F() {} {{}}", "", "error", True),
        ("a.rs", "pub fn f() {} {{}}", "", "-> u8", False),
        ("a.rs", "pub trait T {{ fn f() {}; }}", "", "-> u8", True),
        ("a.go", "package main\nfunc F({}) {{}}", "a int", "a string", False),
        ("internal/a.go", "package p\nfunc F({}) {{}}", "a int", "a string", False),
        ("a.cs", "public class K {{ public void F({}) {{}} }}", "T a", "T? a, int b = 1", False),
        ("a.java", "public class K {{ {} void f() {{}} }}", "public", "private", True),
        ("a.h", "int f({});", "struct s *a", "const s *b", False),
    ],
)
def test_only_a_signature_that_rejects_old_calls_is_a_break(path, frame, old, new, breaks):
    [change] = compare({path: (frame.format(old), frame.format(new))})
    assert (change.split()[0], change.endswith("!")) == ("signature", breaks)


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("a.py", "class A:\n  @", "def f(self, a): 0", "@staticmethod\n  def f(a): 0"),
        ("a.py", "class A:\n  def __eq__(self, @): 0", "a", "other"),
        ("a.py", "class A:\n  def @", "x(self): 0", "__init__(self): self.x = 0"),
        ("a.py", "class A:\n  @", "def __len__(self): 0", "__len__ = size"),
        ("a.py", "@: 0", "@asyncio.coroutine\ndef f(a)", "async def f(a)"),
        ("a.ts", "export @", "function f<T>(a: T): T { return a }", "let f = <T>(a: T): T => a"),
        ("a.swift", "public func f(a: @) {}", "Array<Int>", "[Int]"),
        ("a.swift", "public func f(a: @) {}", "Dictionary<K, Int>", "[K: Int]"),
        ("a.cs", "public class A { public void F(@ string a) {} }", "", "\n#if X\n[Y]\n#endif\n"),
        ("a.rb", "@\ndef self.f; end\nend", "class A < Struct.new(:a)", "A = Struct.new(:a) do"),
        (
            "a.go",
            "package p\n@.Level {}",
            'import l "a/log/v2"\nfunc F() l',
            'import "a/log/v2"\nfunc F() log',
        ),
        ("a.ts", "interface B extends Far {}\nexport interface A @", "{ a: T }", "extends B {}"),
        ("a.go", "package p\nfunc F(a @.FileMode) {}", "os", "fs"),
        ("a.java", "public class A { public void f(@<B> a) {} }", "Collection", "Iterable"),
        ("a.cs", "public class A { public void F(@ a) {} }", "Client", "IClient"),
        ("a.cs", "public class A@ a) {} }", " { public void F(B", "<T> { public void F(T"),
        ("a.rb", "def f(@); end", "**options", "tries: nil"),
        ("a.py", "@", "class f:\n  def __init__(self, a): 0", "def f(a): 0"),
        ("a.swift", "@", "@available(*, unavailable)\npublic func f() {}", ""),
        ("a.rs", "pub fn f(a: &[u8]) -> @ {}", "A", "A<'_>"),
        ("a.swift", "public func f(a: @) {}", "Optional<Int>", "Int?"),
        ("a.rs", "pub fn f() -> Result<A, @::E> {}", "", "crate"),
        ("a.swift", "public func f() -> @ {}", "((A) -> B)", "(A) -> B"),
        ("a.rs", "pub struct A; impl A { pub fn f(@) {} }", "self", "&self"),
        (
            "a.rs",
            "pub mod m {\n@\n}",
            "  pub fn f() {}",
            "  mod v {\n    pub fn f() {}\n  }\n  pub use v::*;",
        ),
        ("a.py", "@: 0", "def f(a)", "@with_session\ndef f(session, a)"),
        ("a.py", "@: 0", "def f(a)", "@renamed(a='b')\ndef f(b)"),
        ("a.ts", "export type A = @", "{ a: T }", "C &\n  B<T> & {}\ninterface B<T> { a: T }"),
        ("a.rs", "impl A { pub fn f() -> @ {} }", "A<B<C>>", "Self"),
        ("a.py", "__all__ = ['g']\n@", "def f(): 0", ""),
        ("a.py", "@", "def f(): 0", "from b import *"),
        ("a.js", "export class A { get x() {} @ }", "", "set x(v) {}"),
        ("a.js", "export default function @(a) { return a + b + c }", "f", "g"),
        ("a.js", "/** @private */\n@", "exports.f = () => 1", "export function f() {}"),
        ("a.js", "export @ function f() { return Promise.all(a) }", "", "async"),
        ("a.ts", "@", "export type A = B", "type A = B\nexport type { A }"),
        ("a.go", "package p\nfunc F() @ {}", "interface{}", "any"),
        ("a.go", "package p\nfunc F() (@) {}", "int, int", "a, b int"),
        ("a.go", "package p\nfunc F@ {}", "(a int)", "[T any](a T)"),
        ("a.rs", "impl A { pub fn f() -> @ {} }", "A", "Self"),
        ("a.rs", "pub fn f(a: @) {}", "&Vec<u8>", "&[u8]"),
        ("a.rs", "pub fn f(a: Box<@>) {}", "T", "dyn T"),
        ("a.ts", "export @", "const f = (a: T): U => a", "function f(a: T): U { return a }"),
        ("a.ts", "@\nexport { f }", "const f = (a: T) => a", "function f(a: T) { return a }"),
        ("a.rs", "pub fn f@ {}", "<T: X>(a: T)", "(a: impl X)"),
        ("a.rs", "struct A; impl A { @ }", "pub fn f() {}", ""),
        ("a.rs", "mod m { @ }", "pub fn f() {}", ""),
        ("a.java", "public class A { public void f(@ a) {} }", "java.util.List", "List"),
        ("a.java", "public class A @", "{ public void f() {} }", "extends B {}"),
        ("a.java", "public class A { @ }", "public A() {}", ""),
        ("a.cs", "public class A { public void F(@ a) {} }", "String", "string"),
        ("a.hpp", "@", "void f(int a); void f(int a, int b);", "void f(int a, int b = 0);"),
        ("a.hpp", "namespace detail { @ }", "void f();", ""),
        ("a.h", "int f(@);", "unsigned a[]", "unsigned int *a"),
        ("a.rb", "class A\n@\nend", "def x\nend\nprivate :x", ""),
        ("a.rb", "class A\n@\nend", "def x=(v)\nend", "attr_writer :x"),
        ("a.php", "<?php class A { @ }", "function f() {}", "use T;"),
    ],
)
def test_a_change_that_callers_survive_is_not_a_break(path, frame, old, new):
    head, _, tail = frame.rpartition("@")
    found = compare({path: (head + old + tail, head + new + tail)})
    assert found
    assert not [change for change in found if change.endswith("!")]


def test_a_removed_method_does_not_read_as_a_removed_class(branch):
    branch.change(
        {"a.py": "class A:\n  x = 1\n  def f(self): 0\n"}, {"a.py": "class A:\n  x = 1\n"}
    )
    assert "- Removed `def f(self)` from `A` in `a.py`" in branch.markdown()


def test_overloads_and_namesakes_do_not_collide():
    frame = "public class A {{ public void f(int a) {{}} {} }} class B {{ void f(int a) {{ {} }} }}"
    old, new = frame.format("public void f(long a) {}", ""), frame.format("", "g();")
    assert compare({"A.java": (old, new)}) == {"removed A.f!", "modified B.f"}


def test_a_moved_symbol_is_not_a_removal():
    code = f"class Till:\n  def total(basket):\n{BODY}"
    assert compare({"_a.py": (code, ""), "_b.py": ("", code)}) == {"moved Till"}


def test_a_name_that_is_now_imported_is_not_a_break():
    old, new = f"def total(basket):\n{BODY}", "from shop import total\n"
    assert compare({"a.py": (old, new)}) == {"removed or moved total"}


def test_a_rename_is_recognised_by_its_body():
    old, new = f"def total(basket):\n{BODY}", f"def price(basket):\n{BODY}"
    assert compare({"a.py": (old, new)}) == {"renamed price!"}


def test_unlike_stubs_are_not_a_rename():
    old, new = "def legacy(a, b):\n    return a + b\n", "def fresh(a, b):\n    return a * b\n"
    assert compare({"a.py": (old, new)}) == {"removed legacy!", "added fresh"}


def test_dropping_an_override_is_not_a_break():
    old = "class A(B):\n  x = 1\n  def f(self): return super().f()\n"
    assert compare({"a.py": (old, "class A(B):\n  x = 1\n")}) == {"removed A.f"}


@pytest.mark.parametrize("damage", ["def broken(:\n", 'x = """\n', "if (((\n", "<<<<<<< HEAD\n"])
def test_a_parse_error_is_not_a_removal(damage):
    code = f"def total(basket):\n{BODY}class K:\n  def m(self): pass\n"
    for found in compare({"a.py": (code, damage + code)}), compare({"a.py": (damage + code, code)}):
        assert not [
            change for change in found if "broken" not in change and "modified" not in change
        ]


@given(st.sampled_from(list(LANGUAGES)), st.integers(0, 200), st.text("(){}[]<>'\"`/*#:;\\\n "))
def test_stray_punctuation_between_words_removes_nothing(path, position, damage):
    frame, public, private = LANGUAGES[path]
    code = frame.format(public.replace("ARGS", "") + private)
    gaps = [index for index, character in enumerate(code) if character.isspace()]
    gap = gaps[position % len(gaps)]
    found = compare({path: (code, code[:gap] + damage + code[gap:])})
    if not set(damage) & set("#/'\"`"):  # Those can make a valid comment or string of the rest.
        assert not [change for change in found if change.startswith("removed") and "!" in change]


def test_layout_and_line_endings_are_not_a_new_signature():
    new = "\ufeffdef f(\r\n    a,  # the first\r\n    b,\r\n): pass\r\ndef g(): pass\r\n"
    assert compare({"a.py": ("def f(a, b): pass\ndef g(): pass\n", new)}) == {"modified f"}


def test_detected_breaks_are_listed_apart_from_declared_ones(branch):
    branch.start_from({"lib.py": "def old(): pass\ndef grow(a): pass\n"})
    branch.commit("feat!: need Python 4", {"lib.py": "def grow(a, b): pass\n"})
    markdown = branch.markdown()
    assert "## Breaking changes\n\n- need Python 4" in markdown
    assert (
        "## Public API removed or changed (detected)\n\n"
        "- `def grow(a)` → `def grow(a, b)` in `lib.py`\n- Removed `def old()` in `lib.py`\n"
    ) in markdown


def test_a_long_signature_shows_only_what_differs(branch):
    frame = "def f(" + "".join(f"argument_{n}, " for n in range(30)) + "{}, last) -> int: pass\n"
    branch.change({"lib.py": frame.format("a")}, {"lib.py": frame.format("b")})
    assert "`def f(…, a, …) -> int` → `def f(…, b, …) -> int`" in branch.markdown()


def test_a_move_out_of_the_chosen_paths_is_not_a_break(branch):
    code = "package p\n\nfunc Total(basket []int) {}\n"
    branch.change(
        {"x.go": code + "func Gone() {}\n"}, {"x.go": "package p\n", "y.go": code + "//\n" * 99}
    )
    changes = {s.name: (s.change, s.breaks) for s in branch.summary(paths=["x.go"]).symbols}
    assert changes == {"Total": ("removed or moved", False), "Gone": ("removed", True)}


def test_files_that_were_not_inspected_are_named(branch):
    files = {"huge.py": "x = 1\n" * 200_000, "app.js": "f();" * 9000, "a.zig": "fn f() {}\n"}
    branch.commit("Add code", files)
    assert branch.summary().not_inspected == {
        "huge.py": "too large",
        "app.js": "minified",
        "a.zig": "no parser for its language",
    }
    assert "`huge.py` (too large)" in "".join(asides(branch.summary()))
    assert "too large" not in branch.markdown()


def test_a_formatter_changes_no_symbol():
    old, new = "def f(a):\n  return g('x',a+1)", 'def f(a):\n  return g(\n    "x",\n    a + 1,\n  )'
    assert compare({"a.py": (old, new)}) == set()


def test_rusts_inline_tests_are_no_symbols_whatever_their_module_is_called():
    assert compare({"a.rs": ("", "#[cfg(test)]\nmod parsing {\n  fn empty() {}\n}")}) == set()


def test_an_attribute_is_left_out_of_a_signature_whole():
    [change] = changes_in({"a.rs": ("pub enum E {}", "pub enum E { A(#[from] B) }")})
    assert change.new_signature == "A(B)"


GETTER = "@property\n  def x(self): 0\n  "
SETTER, DELETER = "@x.setter\n  def x(self, v): 0\n  ", "@x.deleter\n  def x(self): 0\n  "


@pytest.mark.parametrize(
    ("old", "new", "signatures"),
    [
        (GETTER + SETTER, GETTER, ("@property @x.setter def x(self)", "@property def x(self)")),
        (
            GETTER + SETTER + DELETER,
            GETTER + DELETER,
            ("@property @x.setter def x(self)", "@property def x(self)"),
        ),
        (GETTER, "def x(self): 0", ("@property def x(self)", "def x(self)")),
        (GETTER, GETTER + SETTER, None),
        (GETTER, GETTER + DELETER, None),
        (GETTER + SETTER, GETTER + SETTER.replace("v)", "value)"), None),
        (GETTER + SETTER, "@cached_property\n  def x(self): 0", None),
        ("@cached_property\n  def x(self): 0", GETTER, None),
        (GETTER, GETTER.replace("property", "reify"), None),
        (GETTER.replace("property", "reify"), GETTER, None),
        (GETTER, GETTER.replace("property", "property  # noqa"), None),
        ("@staticmethod\n  def __new__(cls): 0", "def __new__(cls): 0", None),
        ("@classmethod\n  def x(klass, a): 0", "@staticmethod\n  def x(a): 0", None),
    ],
)
def test_a_property_breaks_only_if_it_loses_a_use(old, new, signatures):
    [change] = changes_in({"a.py": (f"class K:\n  {old}", f"class K:\n  {new}")})
    assert ((change.old_signature, change.new_signature) if change.breaks else None) == signatures


def test_a_space_in_a_string_is_no_formatting():
    assert compare({"a.py": ("def f(): ', '", "def f(): ','")}) == {"modified f"}


@pytest.mark.parametrize(
    ("path", "frame", "name", "shown"),
    [
        ("a.py", "def f({}) -> dict[str, int]: 0", "{}: dict[K, V]", "def f(…) -> dict[str, int]"),
        ("a.go", "package p\nfunc F({}) (int, error) {{}}", "{} T", "func F(…) (int, error)"),
        ("a.rs", "pub(crate) fn f({}) {{}}", "{}: u8", "pub(crate) fn f(…)"),
        ("a.rs", "pub fn f({}) -> Map<K, V> {{}}", "{}: Map<K, V>", "pub fn f(…) -> Map<K, V>"),
    ],
)
def test_a_long_signature_loses_only_whole_parameters(branch, path, frame, name, shown):
    parameters = [name.format(letter * 30) for letter in "abcd"]
    old, new = (frame.format(", ".join(each)) for each in (parameters, parameters[:3]))
    branch.change({path: old}, {path: new})
    assert f"`{shown.replace('…', f'…, {parameters[3]}')}` → `{shown}`" in branch.markdown()


def test_a_private_helper_is_not_taken_for_the_overload_that_it_serves():
    frame, body = "public class A {{ {} }}", "{ one(); two(); three(); }"
    new = "public void F(int a, int b = 0) { F(a, b, 1); } "
    new += f"private void F(int a, int b, int c) {body}"
    changes = changes_in(
        {"a.cs": (frame.format(f"public void F(int a) {body}"), frame.format(new))}
    )
    assert [each.new_signature for each in changes if each.change == "signature"] == [
        "public void F(int a, int b = 0)"
    ]


def test_a_file_with_conflict_markers_is_not_guessed_at(branch):
    old = "export class A {}\nexport const b = 1\n"
    branch.change({"a.ts": old}, {"a.ts": f"// A\n<<<<<<< HEAD\nf({{\n=======\n>>>>>>> b\n{old}"})
    summary = branch.summary()
    assert (summary.symbols, summary.not_inspected) == ([], {"a.ts": "conflict markers"})


def test_a_new_overload_is_not_both_added_and_changed(branch):
    old = "class K {\n  void f() { g(); }\n}"
    branch.change({"K.java": old}, {"K.java": old.replace("g(); }", "f(1); }\n  void f(int a) {}")})
    assert "`K.java` (+2 -1): changes `K.f`\n" in branch.markdown()
