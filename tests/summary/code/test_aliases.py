import pytest
from support.changes import breaks

# A function with `@` for a type, the type that it had, and the alias that it has now.
ALIASED = [
    ("a.rs", "pub fn f(a: @) {}", "::std::io::Error", "use std::io::Error as Other;"),
    ("a.rs", "pub fn f(a: @) {}", "fn(&State) -> String", "type Other = fn(&State) -> String;"),
    ("a.rs", "pub fn f(a: @) {}", "[u8; 32]", "pub type Other = [u8; 32];"),
    ("a.go", "func f() {}\nfunc F(a @) {}", "io.Reader", "package p\ntype Other = io.Reader"),
    ("a.kt", "fun f(a: @) {}", "List<Int>", "typealias Other = List<Int>"),
    ("a.swift", "public func f(a: @) {}", "Int", "public typealias Other = Int"),
    ("a.h", "void f(@ a);", "unsigned char", "typedef unsigned char Other;"),
    ("a.cs", "public class K { public void F(@ a) {} }", "Uri", "using Other = Uri;"),
]


@pytest.mark.parametrize(("path", "frame", "plain", "alias"), ALIASED)
def test_a_type_and_its_alias_are_one(path, frame, plain, alias):
    old, new, third = (f"{alias}\n{frame.replace('@', each)}\n" for each in (plain, "Other", "X"))
    assert breaks({path: (old, new)}) == breaks({path: (new, old)}) == set()
    assert breaks({path: (new, third)})


def test_a_type_may_be_renamed_and_leave_an_alias_in_another_file():
    kind = "public enum Level {}", "public enum LogLevel {}\npublic typealias Level = LogLevel"
    use = "public func log(at: Level) {}", "public func log(at: LogLevel) {}"
    assert breaks({"level.swift": kind, "log.swift": use}) == set()


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("a.kt", "fun f(a: @) {}", "Array<String>", "Array<out String>"),
        ("a.cs", "public class K { public void F(@ a) {} }", "IList<int>", "IReadOnlyList<int>"),
        (
            "a.cs",
            "public class K { public void F(@ a) {} }",
            "IDictionary<int, Uri>",
            "IEnumerable<KeyValuePair<int, Uri>>",
        ),
    ],
)
def test_a_wider_collection_takes_the_old_one(path, frame, old, new):
    assert breaks({path: (frame.replace("@", old), frame.replace("@", new))}) == set()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.go", "package p\nfunc F(a *http.Client) {}", "package p\nfunc F(a *redis.Client) {}"),
        ("a.go", "package p\ntype N = int\nfunc F(int) {}", "package p\ntype N int\nfunc F(N) {}"),
        ("a.rs", "pub fn f(a: u8) {}", "// was: type Id = u8;\npub fn f(a: Id) {}"),
        ("a.rs", "pub fn f(a: u8) {}", "impl A for S {\n  type Id = u8;\n}\npub fn f(a: Id) {}"),
        ("a.kt", "fun f(a: Array<out Number>) {}", "fun f(a: Array<in Number>) {}"),
    ],
)
def test_what_only_looks_like_an_alias_excuses_nothing(path, old, new):
    assert breaks({path: (f"{old}\n", f"{new}\n")})


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "a.swift",
            "public class K { public var a: Int32? }",
            "public typealias V = Int32\npublic class K {}\npublic extension K { var a: V? { 1 } }",
        ),
        (
            "a.rs",
            "pub struct Old<T>(T);\npub fn f<T>(a: &Old<T>) {}",
            "pub struct New<T>(T);\npub type Old<T = u8> = New<T>;\npub fn f<T>(b: &New<T>) {}",
        ),
        ("a.h", "void f(const char *a);", "typedef const char *Text;\nvoid f(Text name);"),
    ],
)
def test_an_alias_is_seen_through_beside_other_changes(path, old, new):
    assert breaks({path: (old + "\n", new + "\n")}) == set()


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("K.java", "public class K { public @ f() {} }", "Iterator", "Iterator<String>"),
        ("a.rs", "pub fn f() -> @ {}", "Keys<K, V>", "Keys<K, V, A>"),
    ],
)
def test_a_result_may_gain_a_type_argument_but_not_lose_one(path, frame, old, new):
    old, new = frame.replace("@", old), frame.replace("@", new)
    assert breaks({path: (old, new)}) == set()
    assert breaks({path: (new, old)})
