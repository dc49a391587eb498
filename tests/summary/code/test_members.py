"""Constants, fields, variants and the members of interfaces, in every language."""

import pytest
from support.changes import breaks, compare

# A file with `@` where the member goes, the member, and its name.
PUBLIC = [
    ("a.py", "@", "LIMIT = 1", "LIMIT"),
    ("a.py", "@", "a = b = 1\n", "a b"),
    ("a.py", "@", "type Id = int", "Id"),
    ("a.py", "class K:\n  a = 1\n  @", "b: int", "K.b"),
    ("a.py", "class K:\n  def __init__(self, b):\n    c = b\n    @", "self.b = b", "K.b"),
    ("a.py", "class K:\n  a = 1\n  @", "def __len__(self): 0", "K.__len__"),
    ("a.js", "@", "export const LIMIT = 1", "LIMIT"),
    ("a.js", "exports.a = 1\n@", "exports.b = 2", "b"),
    ("a.js", "module.exports = {\n  a: 1,\n  @\n}", "b() {},", "b"),
    ("a.js", "var app = module.exports = {}\napp.a = 1\n@", "app.use = function () {}", "app.use"),
    ("a.js", "export class K { @ }", "static b = 1", "K.b"),
    ("a.ts", "export interface I { a: T; @ }", "b?: T", "I.b"),
    ("a.ts", "export interface I { a: T; @ }", "b(): T", "I.b"),
    ("a.ts", "export type O = Base & { a: T; @ }", "b: T", "O.b"),
    ("a.ts", "export enum E { A, @ }", "B, C = 2", "E.B E.C"),
    ("a.ts", "export class K { constructor(@ b: T) {} }", "readonly", "K.b"),
    ("a.ts", "export namespace N { @ }", "export function f() {}", "N.f"),
    ("a.ts", "export interface I { a: { b: T; @ } }", "c: T", "I.a.c"),
    ("a.ts", "export const E = { a: 1, @ } as const", "b: 2", "E.b"),
    ("a.go", "package p\nconst (\n\tA = iota\n\t@\n)\n", "B", "B"),
    ("a.go", "package p\n@\n", "var A, b, C int", "A C"),
    ("a.go", "package p\ntype S struct {\n\t@\n}\n", "A, B int", "S.A S.B"),
    ("a.go", "package p\ntype I interface {\n\t@\n}\n", "Close() error", "I.Close"),
    ("a.rs", "@", "pub const LIMIT: u8 = 1;", "LIMIT"),
    ("a.rs", "pub struct S { @ }", "pub a: u8", "S.a"),
    ("a.rs", "pub enum E { A, @ }", "B(u8)", "E.B"),
    ("a.rs", "pub enum E { A { @ } }", "b: u8", "E.A.b"),
    ("a.rs", "pub trait T { @ }", "type A; fn f();", "T.A T.f"),
    ("a.rs", 'extern "C" { @ }', "pub fn f();", "f"),
    ("a.rs", "@", "#[macro_export]\nmacro_rules! m { () => {} }", "m"),
    ("a.java", "public class K { @ }", "public static final int A = 1, B = 2;", "K.A K.B"),
    ("a.java", "public enum E { A, @ }", "B(1)", "E.B"),
    ("a.java", "public interface I { @ }", "int A = 1; void f();", "I.A I.f"),
    ("a.cs", "public class K { @ }", "public const int A = 1; public event H B;", "K.A K.B"),
    ("a.cs", "public enum E { A, @ }", "B = 2", "E.B"),
    ("a.cs", "public interface I { @ }", "int A { get; }", "I.A"),
    ("a.kt", "@", "const val LIMIT = 1", "LIMIT"),
    ("a.kt", "class K(@ a: Int)", "val", "K.a"),
    ("a.kt", "class K {\n companion object {\n @\n }\n}", "fun of() = K()", "K.of"),
    ("a.kt", "enum class E { A, @ }", "B", "E.B"),
    ("a.kt", "interface I {\n@\n}", "val a: Int", "I.a"),
    ("a.swift", "public struct S {\n@\n}", "public private(set) var a = 1", "S.a"),
    ("a.swift", "public enum E {\ncase a\n@\n}", "case b, c(Int)", "E.b E.c"),
    ("a.swift", "public protocol P {\n@\n}", "var a: Int { get }", "P.a"),
    ("a.swift", "public extension String {\n@\n}", "func f() {}", "String.f"),
    ("a.swift", "public class K {\n@\n}", "public init(a: Int) {}", "K.init"),
    ("a.h", "@\n", "#define LIMIT 1", "LIMIT"),
    ("a.h", "@", "extern int level;", "level"),
    ("a.h", "typedef struct { int a; @ } S;", "int b, *c;", "S.b S.c"),
    ("a.h", "typedef enum { A, @ } E;", "B = 2", "B"),
    ("a.hpp", "enum class E { A, @ };", "B", "E.B"),
    ("a.hpp", "struct S {\n  @\n};", "LIB_NODISCARD std::size_t f() const;", "S.f"),
    ("a.rb", "class K\nclass << self\n@\nend\nend", "def f; end", "K.self.f"),
    ("a.rb", "module M\n@\nend", "LIMIT = 1", "M.LIMIT"),
    ("a.rb", "class K\n@\nend", "attr_reader :a, :b", "K.a K.b"),
    ("a.php", "<?php class K { @ }", "const A = 1; public int $b;", "K.A K.$b"),
    ("a.php", "<?php enum E { @ }", "case A;", "E.A"),
]
PRIVATE = [
    ("a.py", "@", "_limit = 1"),
    ("a.py", "@", "T = TypeVar('T')\nlog = logging.getLogger(__name__)"),
    ("a.py", "if __name__ == '__main__':\n  f()\n  @", "a = 1"),
    ("a.py", "class K:\n  def __init__(self):\n    f()\n    @", "self._a = b = c.d = 1"),
    ("a.py", "class K:\n  a = 1\n  @", "def __repr__(self): 0"),
    ("a.js", "export const a = 1\n@", "const LIMIT = 1"),
    ("a.ts", "export class K { @ }", "private a = 1; #b = 2"),
    ("a.ts", "export namespace N { @ }", "function f() {}"),
    ("a.ts", "export interface I {\n@\n}", "/** @internal */\na: T"),
    ("a.go", "package p\ntype S struct {\n\t@\n}\n", "a int"),
    ("a.go", "package p\ntype s struct {\n\t@\n}\n", "A int"),
    ("a.rs", "pub struct S { @ }", "pub(crate) a: u8, b: u8"),
    ("a.rs", "enum E { A, @ }", "B"),
    ("a.rs", "pub enum E { A, @ }", "#[doc(hidden)] B"),
    ("a.java", "public class K { @ }", "static final int A = 1;"),
    ("a.cs", "internal enum E { A, @ }", "B"),
    ("a.kt", "class K(@ a: Int)", "private val"),
    ("a.kt", "internal class K {\n@\n}", "fun f() {}"),
    ("a.kt", "class K : B() {\n@\n}", "override fun f() {}"),
    ("a.swift", "public struct S {\n@\n}", "var a = 1"),
    ("a.swift", "struct S {}\nextension S {\n@\n}", "public func f() {}"),
    ("a.swift", "public extension String {\n@\n}", "fileprivate func f() {}"),
    ("a.h", "#ifndef A_H\n@\n#endif\n", "#define A_H"),
    ("a.hpp", "class K { @ };", "int a;"),
    ("a.rb", "class K\nprotected\n@\nend", "def f; end"),
    ("a.py", "try:\n  f()\nexcept ImportError:\n  pass\n  @", "zones = None"),
    ("a.rb", "class K\nprivate\n@\nend", "attr_reader :a"),
    ("a.rb", "class K\n@\nend", "A = 1\nprivate_constant :A\nb = 2"),
    ("a.php", "<?php class K { @ }", "private const A = 1;"),
    ("a.php", "<?php final class K { @ }", "protected function f() {}"),
    ("a.kt", "class K {\n@\n}", "actual fun f() {}"),
    ("a.hpp", "class K { protected: @ };", "int count_;"),
    ("src/jvmTest/a.kt", "@", "fun f() {}"),
    ("a.rb", "class K\n@\nend", "def respond_to_missing?(name, all); end"),
]


@pytest.mark.parametrize(("path", "frame", "member", "names"), PUBLIC)
def test_removing_a_public_member_is_a_break(path, frame, member, names):
    old, new = frame.replace("@", member), frame.replace("@", "")
    assert breaks({path: (old, new)}) == {f"removed {name}" for name in names.split()}
    assert {f"added {name}" for name in names.split()} <= compare({path: (new, old)})


@pytest.mark.parametrize(("path", "frame", "member"), PRIVATE)
def test_removing_a_private_member_is_not(path, frame, member):
    assert not breaks({path: (frame.replace("@", member), frame.replace("@", ""))})


@pytest.mark.parametrize(
    ("path", "frame", "old", "new", "broken"),
    [
        ("a.rs", "pub struct S { pub a: @ }", "u8", "u16", "S.a"),
        ("a.rs", "pub struct S { @ a: u8 }", "pub", "", "S.a"),
        ("a.rs", "pub enum E { A(@) }", "u8", "u8, u8", "E.A"),
        ("a.rs", "pub struct S(@ u8);", "pub", "", "S"),
        ("a.rs", "pub struct S(pub u8@);", ", pub u8", "", "S"),
        ("a.rs", "pub struct S(@);", "u8", "u16", None),
        ("a.rs", "pub @ fn f() {}", "", "unsafe", "f"),
        ("a.rs", "pub @ fn f() {}", "unsafe", "", None),
        ("a.ts", "export type U = @", "'a' | 'b'", "'a'", "U"),
        ("a.ts", "export type U = @", "'a' | 'b'", '\n  | "b"\n  | "a"\n  | "c"', None),
        ("a.ts", "export type U = @", "'a' | 'b'", "string", None),
        ("a.ts", "export type U = @", "'a' | 'b'", "'a' | Other", None),
        ("a.ts", "export interface I { a: @ }", "string", "number", "I.a"),
        ("a.ts", "export function f(a: @) {}", "string | number", "number", "f"),
        ("a.ts", "export function f(a: @) {}", "string", "Name", None),
        ("a.java", "public class K { public @ void f() {} }", "static", "", "K.f"),
        ("a.java", "public class K { @ void f() {} }", "public", "protected", "K.f"),
        ("a.java", "public @ class K {}", "", "final", "K"),
        ("a.java", "public class K { public void f(@ int a) {} }", "", "final", None),
        ("a.kt", "fun @.f() {}", "String", "Int", "f"),
        ("a.kt", "fun f(@b: () -> Unit) {}", "", "a: Int = 1, ", None),
        ("a.kt", "@ a = 1", "var", "val", "a"),
        ("a.kt", "class K @ constructor(a: Int)", "", "actual", None),
        ("a.swift", "public func f() @ {}", "", "throws", "f"),
        ("a.swift", "@ class K {}", "open", "public", "K"),
        ("a.swift", "public func f(a: @(E) -> Void) {}", "", "@escaping @Sendable ", None),
        ("a.swift", "public func f(a: @(E) throws -> E) {}", "", "@escaping ", None),
        ("a.swift", "public func f(a: @E) {}", "", "any ", None),
        ("a.hpp", "struct K : B { @ };", "K(int a);", "using B::B;", None),
        ("a.rb", "class K\n@\nend", "def self.f; end", "class << self\ndef f; end\nend", None),
        ("a.rs", "pub const A: u8 = @;", "1", "2", None),
        ("a.go", "package p\ntype S struct {\n\tA @\n}\n", "int", "string", "S.A"),
        ("a.go", "package p\ntype S struct {\n\tA int @\n}\n", "", '`json:"a"`', None),
        ("a.java", "public class K { public @ a; }", "int", "String", "K.a"),
        ("a.java", "public record R(int a@) {}", "", ", int b", "R"),
        ("a.kt", "class K(val a: Int@)", "", ", b: Int", "K.constructor"),
        ("a.kt", "class K(val a: Int@)", "", ", b: Int = 1", None),
        ("a.kt", "val a: @ = f()", "Int", "Long", "a"),
        ("a.kt", "@ fun f() {}", "", "suspend", "f"),
        ("a.kt", "fun f(a: Int)@", ": Int { return a }", " = a", None),
        ("a.swift", "public func f(@: Int) {}", "to a", "at a", "f"),
        ("a.swift", "public func f(@: Int) {}", "to a", "to b", None),
        ("a.swift", "public func f(@b: Int) {}", "", "a: Int = 1, ", None),
        ("a.swift", "public func f() @ {}", "", "async", "f"),
        ("a.swift", "public var a: @ { 1 }", "Int", "Double", "a"),
        ("a.h", "struct s { @ a; };", "int", "char *", "s.a"),
        ("a.h", "@\n", "#define A 1", "enum { A = 1 };", None),
        ("a.py", "A@", " = 1", ": float = 2.0", None),
        ("a.py", "class K:\n  @", "a = 1", "@property\n  def a(self): 1", None),
        ("a.ts", "export class K { @ }", "a: T", "constructor(public a?: T) {}", None),
        ("a.cs", "public class K { public int A@ }", ";", " { get; set; }", None),
        ("a.rb", "class K\n@ :a\nend", "attr_accessor", "attr_reader", "K.a="),
    ],
)
def test_a_changed_member_breaks_only_if_its_uses_do(path, frame, old, new, broken):
    head, _, tail = frame.partition("@")
    found = breaks({path: (head + old + tail, head + new + tail)})
    assert [change.split()[-1] for change in found] == ([broken] if broken else [])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "a.ts",
            "export function f(a: A, b?: B) {}",
            "export function f(a: A): R\nexport function f(a: A, b: B): R\n"
            "export function f(...all: any[]) {}",
        ),
        (
            "a.d.ts",
            "export function f(a: A, b?: B): R",
            "export function f(a: A): R\nexport function f(a: A, b: B): R",
        ),
        (
            "a.pyi",
            "def f(a, b=1): ...",
            "@overload\ndef f(a): ...\n@overload\ndef f(a, b): ...",
        ),
        (
            "a.cs",
            "public class K { public void F(int a, int b = 1) {} }",
            "public class K { public void F(int a) {} public void F(int a, int b) {} }",
        ),
        (
            "a.ts",
            "export function f(a: string | number) {}",
            "export function f(a: string): R\nexport function f(a: number): R\n"
            "export function f(a: any) {}",
        ),
        ("a.hpp", "void f(int a, int b = 1);", "void f(int a); void f(int a, int b);"),
        ("a.kt", "fun f(a: Int = 1) {}", "fun f() {}\nfun f(a: Int) {}"),
        ("a.swift", "public func f(a: Int = 1) {}", "public func f() {}\npublic func f(a: Int) {}"),
    ],
)
def test_a_signature_that_is_split_into_overloads_is_not_a_break(path, old, new):
    assert not breaks({path: (old, new)})


def test_a_lost_overload_is_a_break_though_the_body_would_take_it():
    frame = "export function f(a: A): R\n{}export function f(a: A, b?: B) {{}}"
    old, new = frame.format("export function f(a: A, b: B): R\n"), frame.format("")
    assert breaks({"a.ts": (old, new)}) == {"removed f"}


def test_a_ruby_classs_own_method_is_named_with_that_class(branch):
    frame = "module Shop\nclass << self\ndef open; end\n{}\nend\nend\n"
    branch.change({"lib/a.rb": frame.format("def close; end")}, {"lib/a.rb": frame.format("")})
    assert "Removed `def close` from `Shop` in" in branch.markdown()


def test_a_default_export_with_no_name_is_not_called_default(branch):
    files = {"a.js": "export default () => N\n", "b.ts": "export default class { f() { N } }\n"}
    branch.start_from({path: text.replace("N", "1") for path, text in files.items()})
    branch.commit("wip", {path: text.replace("N", "2") for path, text in files.items()})
    assert branch.markdown().startswith(
        "# Update a.js and b.ts\n\n"
        "- `a.js` (+1 -1): changes its default export\n- `b.ts` (+1 -1): changes `f`\n"
    )


@pytest.mark.parametrize(
    "frame",
    [
        "export interface O extends Omit<Base<T>, 'b'> { @ }",
        "export type O = Partial<Base> & { @ }",
    ],
)
def test_a_member_may_come_from_a_mapped_type(frame):
    frame += "\nexport interface Base { a?: A; b: B }"
    assert not breaks({"a.ts": (frame.replace("@", "a?: A"), frame.replace("@", ""))})


def test_a_move_to_typescript_is_not_a_break():
    old, new = "export function f(a, b) {}", "export function f(a: A, b: B) {}"
    assert not breaks({"a.js": (old, None), "a.ts": (None, new)})


def test_python_2s_special_methods_are_not_public():
    old = "class K:\n  def __bool__(self): 0\n  def __nonzero__(self): 1\n  def __cmp__(a, b): 2"
    assert breaks({"a.py": (old, "class K: pass")}) == {"removed K.__bool__"}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "a.php",
            "<?php interface I { function f(); }",
            "<?php interface I { public function f(); }",
        ),
        ("a.php", "<?php function f(string $a) {}", "<?php function f(self | string $a) {}"),
        ("a.swift", "open class K {\nopen let a = 1\n}", "open class K {\npublic let a = 1\n}"),
        ("a.go", "//go:build gofuzz\npackage p\nfunc Fuzz() {}\n", None),
        (
            "a.js",
            "const b = 1\nexport const a = make(1, b, {\n})",
            "const b = 1\nexport const a = make(\n1, b, {})",
        ),
        (
            "a.rs",
            "pub struct Old<K>(K);\npub fn f() -> Old<u8> {}\n",
            "pub struct New<K>(K);\npub type Old<K> = New<K>;\npub fn f() -> New<u8> {}\n",
        ),
        (
            "a.rs",
            "pub struct M;\nimpl M { pub fn get(a: Vec<f64>) -> Option<f64> {} }",
            "pub struct M<N = f64>;\nimpl<N> M<N> { pub fn get(a: Vec<N>) -> Option<N> {} }",
        ),
        ("a.rs", "pub fn f() -> Pin<Box<dyn Future<Output = u8>>> {}", "pub async fn f() -> u8 {}"),
        (
            "a.go",
            "package p\nfunc F(key func() error) {}\n",
            "package p\ntype Key func() error\nfunc F(key Key) {}\n",
        ),
        ("a.py", "class Old: 0", "lazy(globals(), {'Old': '.legacy'})"),
        ("a.rb", "module M\ndef self.included(base)\nend\nend", "module M\nend"),
        ("a.kt", "@KoinInternalApi\nclass Loader\n", ""),
        ("a.kt", "fun f(a: () -> T, b: Int) {}", "fun f(a: (() -> T)?, b: Int) {}"),
        ("a.swift", "public var f: (Int) -> ()", "public var f: (Int) -> Void"),
        ("a.ts", "export as namespace Shop\nexport type A = 1", "export type A = 1"),
        ("a.cs", "[Marked]\n#if A\ninternal\n#else\npublic\n#endif\nsealed class K {}", ""),
        ("a.kt", "inline fun <reified T> of(): Slot<T> {}", "fun <T> of(): Slot<T> {}"),
        ("a.py", "def f(seconds, then): 0", "def f(wait=None, then=None, *, seconds=None): 0"),
        ("a.js", "export class K {\n/** @ignore */\nf() {}\n}", "export class K {}"),
        (
            "a.rs",
            "pub struct V;\nimpl V { pub fn to_f32(&self) {} }\n",
            "pub struct V;\nimpl V {}\nconversions![\n    to_f32 -> f32,\n];\n",
        ),
        (
            "a.ts",
            "export type S = { a: T }",
            "type If<T> = A extends B ? never : T\ntype U = { a: T }\nexport type S = If<U>",
        ),
        (
            "a.kt",
            "fun f(a: Int) {}\nfun f(a: Long) {}\n",
            "fun f(a: Int) {}\nfun <T : ) f(a: Long) {}\n",
        ),
    ],
)
def test_what_callers_can_still_use_is_no_break(path, old, new):
    assert breaks({path: (old, new)}) == set()


def test_a_php_method_that_stops_being_static_breaks():
    old, new = (f"<?php class K {{ {mark}function f() {{}} }}" for mark in ("static ", ""))
    assert breaks({"a.php": (old, new)}) == {"signature K.f"}


def test_a_move_to_kotlin_is_not_a_break():
    java = "package p;\npublic class K { public K.Builder copy(Class<?> type) {} }"
    kotlin = "package p\nclass K {\n  fun copy(type: Class<*>): Builder {}\n}\n"
    assert breaks({"K.java": (java, None), "K.kt": (None, kotlin)}) == set()


def test_a_slice_of_any_takes_no_slice_of_strings():
    assert breaks({"a.go": tuple(f"package p\nfunc F(a []{t}) {{}}\n" for t in ("string", "any"))})


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("a.kt", "fun f(): @ {}", "String", "Any"),
        ("a.java", "public class K<T> { public @ all() {} }", "List<T>", "T"),
        ("a.rs", "pub fn f() -> @ {}", "Vec<u8>", "impl Iterator<Item = u8>"),
    ],
)
def test_a_vaguer_result_is_a_break(path, frame, old, new):
    assert breaks({path: (frame.replace("@", old), frame.replace("@", new))})


@pytest.mark.parametrize(("inherited", "is_broken"), [("Object", False), ("long", True)])
def test_an_overload_may_move_to_a_base_while_another_stays(inherited, is_broken):
    own = "public void drop(int a) {}"
    files = {
        "K.java": (
            f"public class K {{ {own} public void drop(Object a) {{}} }}",
            f"public class K extends B {{ {own} }}",
        ),
        "B.java": (None, f"public class B {{ public void drop({inherited} a) {{}} }}"),
    }
    assert bool(breaks(files)) == is_broken


def test_an_interface_may_become_a_union_whose_names_have_a_dollar():
    new = "interface $A { a: string }\ninterface $B { a: string }\nexport type $K = $A | $B\n"
    assert breaks({"a.ts": ("export interface $K { a: string }\n", new)}) == set()


GO_STORE = "package p\ntype Store interface { Get() error; Put() error }\n"
GO_READER = "package p\ntype Reader interface { Get() error }\n"
RUBY_MODULE = "module Lib\n  def self.f(a)\n  end\nend\n"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.go", GO_STORE, GO_READER + "type Store interface { Reader; Put() error }\n"),
        (
            "a.go",
            "package p\ntype K struct { A int; B int }\n",
            "package p\ntype base struct { A int }\ntype K struct { *base; B int }\n",
        ),
        ("a.kt", "class A {\n fun f() {}\n}\n", "class B {\n fun f() {}\n}\ntypealias A = B\n"),
        ("a.rb", RUBY_MODULE, "module Lib\n  module_function\n  def f(a)\n  end\nend\n"),
        ("a.rb", RUBY_MODULE, "module Lib\n  extend self\n  def f(a)\n  end\nend\n"),
        ("a.kt", "fun f(): Outer.Inner {}", "fun f(): Inner {}"),
        (
            "K.java",
            "public class K { private int max; public void max(int a) {} }",
            "interface I { default void max(int a) {} }\n"
            "public class K implements I { private int max; }",
        ),
        ("a.rb", "def f(a, by: nil)\nend\n", "def f(*args)\nend\n"),
        ("a.rs", "#[test]\npub fn f() {}", "#[test]\nfn f() {}"),
        (
            "a.py",
            "class K(B):\n  @property\n  def a(s): 0\n  @a.setter\n  def a(s, v): 0",
            "class K(B):\n  @B.a.setter\n  def a(s, v): 0",
        ),
        ("a.rb", "def f(*a, **k, &b)\nend\n", "def f(...)\nend\n"),
        ("a.rb", "class A\n  # @api private\n  def f\n  end\nend\n", "class A\nend\n"),
        ("a.rs", "pub fn f() -> Result<u8, io::Error> {}", "pub fn f() -> io::Result<u8> {}"),
        ("a.cs", "public class K { public Uri F() {} }", "public class K { public Uri? F() {} }"),
    ],
)
def test_another_way_to_offer_the_same_is_no_break(path, old, new):
    assert breaks({path: (old, new)}) == set()


@pytest.mark.parametrize(
    ("path", "safe", "strict"),
    [
        ("a.kt", "fun f(a: String?) {}", "fun f(a: String) {}"),
        ("a.kt", "fun f(): String {}", "fun f(): String? {}"),
        ("a.swift", "public func f() -> String {}", "public func f() -> String? {}"),
        ("a.php", "<?php function f(?string $a) {}", "<?php function f(string $a) {}"),
    ],
)
def test_null_may_be_taken_more_or_given_less(path, safe, strict):
    assert breaks({path: (safe, strict)}) == {"signature f"}
    assert breaks({path: (strict, safe)}) == set()


def test_a_plain_variant_may_not_gain_values():
    assert breaks({"a.rs": ("pub enum E { A }", "pub enum E { A(u8) }")}) == {"signature E.A"}


def test_an_exported_value_has_the_members_of_its_declared_type():
    frame = "interface Static {{ f(): void; {} }}\ndeclare const a: Static;\nexport = a;\n".format
    assert breaks({"a.d.ts": (frame("g(): void"), frame(""))}) == {"removed Static.g"}
