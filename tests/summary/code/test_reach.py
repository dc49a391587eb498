"""Public means that a user of the package can reach it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.changes import breaks, changes_in, compare

PYPROJECT = '[project]\nname = "shop"\n'
GET = ("def get(url, proxies=None): 0\n", "def get(url): 0\n")
CARGO = '[package]\nname = "shop"\n'
PAY = ("pub fn pay() {}\n", "")
EXPORT = ("export function pay() {}\n", "")


def package(**fields):
    return json.dumps({"name": "shop", **fields})


@pytest.mark.parametrize(
    ("files", "is_public"),
    [
        ({"__init__.py": "from ._api import get"}, True),
        ({"__init__.py": "from ._api import *"}, True),
        ({"__init__.py": "from shop._api import (\n    get as fetch,  # (new)\n)"}, True),
        ({"__init__.py": "try:\n    from ._api import get\nexcept E:\n    pass"}, True),
        ({"__init__.py": "from ._all import *", "_all.py": "from ._api import *"}, True),
        ({"__init__.py": "from ._api import get\n__all__ = ['a']\n__all__ += ['get']"}, True),
        ({"__init__.py": "from . import _api as api\n__all__ = ('api',)"}, True),
        ({"__init__.py": "", "http.py": "from ._api import get as get"}, True),
        ({"__init__.py": "", "http/__init__.py": "from .._api import get"}, True),
        ({"__init__.py": "from . import _api\nfetch = _api.get"}, True),
        ({"__init__.py": "def __getattr__(name):\n    from ._api import get"}, True),
        ({"__init__.py": "import os; from ._api import get"}, True),
        ({"__init__.py": "if x:\n\tfrom ._api import get\n__all__ = 'a get'.split()"}, True),
        ({"__init__.py": ""}, False),
        ({"__init__.py": "'''Use:\nfrom shop._api import get\n'''"}, False),
        ({"__init__.py": "", "http/__init__.py": "from .._api import get\nget(1)"}, False),
        ({"__init__.py": "from ._api import get\n__all__ = ['a']"}, False),
        ({"__init__.py": "from ._api import get as _get"}, False),
        ({"__init__.py": "def f():\n    from ._api import get"}, False),
        ({"__init__.py": '"""Use:\n\nfrom shop._api import get\n"""'}, False),
        ({"__init__.py": "", "http.py": "from ._api import get"}, False),
    ],
)
def test_python_follows_re_exports(files, is_public):
    files = {f"src/shop/{name}": text for name, text in (files | {"_api.py": GET}).items()}
    assert compare(files | {"pyproject.toml": PYPROJECT}) == {"signature get" + "!" * is_public}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"__init__.py": ("from ._a import f", ""), "_a.py": "def f(): 0"}, {"removed f"}),
        ({"__init__.py": ("from ._a import *", ""), "_a.py": "def f(): 0"}, {"removed f"}),
        ({"__init__.py": ("from ._a import f", ""), "_a.py": ("def f(): 0", "")}, {"removed f"}),
        ({"__init__.py": ("if t.TYPE_CHECKING:\n  from .a import B", ""), "a.py": "B = 1"}, set()),
        ({"__init__.py": ("import os\nfrom typing import Any", "")}, set()),
        ({"__init__.py": ("from ._a import f", "from ._a import *"), "_a.py": "def f(): 0"}, set()),
        (
            {
                "__init__.py": "from ._a import *",
                "_a.py": ("__all__ = ['f', 'g']\nf = g = 1", "__all__ = ['g']\nf = g = 1"),
            },
            {"removed f"},
        ),
        ({"a.py": ("def f(): 0", None), "a/__init__.py": (None, "def f(): 0")}, set()),
        (
            {
                "a.py": ("class K:\n  def f(self): 0", None),
                "a/__init__.py": (None, "from .b import K"),
                "a/b.py": (None, "class K:\n  def f(self): 0"),
            },
            set(),
        ),
        ({"a.py": ("def f(a): a", ""), "b.py": ("", "def f(a): a")}, {"moved f"}),
        ({"a.py": ("def f(a): a", "from .b import f"), "b.py": "def f(): 0"}, {"signature f"}),
        ({"a.py": ("def f(a): a", "from other import f")}, set()),
        ({"a.py": ("def f(): 0", "def __getattr__(name):\n  if name == 'f': 0")}, set()),
        ({"a.py": ("class A:\n  b = 1", "class B:\n  b = 1\nA = B")}, set()),
        (
            {
                "a.py": (
                    "from ._b import B\nclass A(B):\n  def f(s): 0",
                    "from ._b import B\nclass A(B): 0",
                ),
                "_b.py": "class B:\n  def f(s): 0",
            },
            set(),
        ),
        (
            {"a.py": ("class _B:\n  f = 0\nclass A(_B): 0", "class _B: 0\nclass A(_B): 0")},
            {"removed _B.f"},
        ),
        (
            {
                "__init__.py": "from ._a import A",
                "_a.py": "from ._b import B\nclass A(B): 0",
                "_b.py": ("class B:\n  def f(s): 0", "class B: 0"),
            },
            {"removed B.f"},
        ),
        ({"a.py": ("class _K:\n  f = 0\nk = _K()", "class _K: 0\nk = _K()")}, {"removed _K.f"}),
        ({"a.py": ("def f(a): 0", "def g(): pass\nf = g")}, {"signature f"}),
        ({"a.py": ("__all__ = ['gone']", "__all__ = []")}, set()),
        ({"__init__.py": ("__version__ = '1'", "")}, {"removed __version__"}),
    ],
)
def test_in_python_a_break_is_an_import_that_stops_working(files, expected):
    files = {"__init__.py": ""} | files
    assert breaks({f"shop/{name}": text for name, text in files.items()}) == expected


@pytest.mark.parametrize(
    ("files", "is_public"),
    [
        ({"lib.rs": "pub mod till;"}, True),
        ({"lib.rs": "mod till;\npub use till::pay;"}, True),
        ({"lib.rs": "mod till;\npub use crate::{till::{self as t, pay as buy}, b};"}, True),
        ({"lib.rs": "mod till;\npub use self::till::*;"}, True),
        ({"lib.rs": "mod till;\npub mod prelude {\n    pub use super::till::pay;\n}\n"}, True),
        ({"lib.rs": "mod till;\npub mod a;", "a/mod.rs": "pub use super::till::pay;"}, True),
        ({"lib.rs": "cfg_net! {\n    pub mod till;\n}"}, True),
        ({"lib.rs": '#[path = "till.rs"]\npub mod other;'}, True),
        ({"lib.rs": "mod till;\nuse till::pay;"}, False),
        ({"lib.rs": "pub(crate) mod till;"}, False),
        ({"lib.rs": "#[doc(hidden)]\npub mod till;"}, False),
        ({"lib.rs": "mod till;\nmod inner {\n    pub use super::till::pay;\n}\n"}, False),
        ({"lib.rs": "// pub mod till;"}, False),
        ({"lib.rs": "// mod a; pub mod till;"}, False),
        ({"lib.rs": "#[doc(hidden)] pub mod till;"}, False),
        ({"lib.rs": "#[doc(hidden)] mod a;\npub mod till;"}, True),
        ({"lib.rs": "#[a]\n" + "/" * 200 + "\nfn a() {}\npub mod till;"}, True),
        ({"main.rs": "pub mod till;"}, False),
        ({"main.rs": "pub mod till;", "lib.rs": ""}, False),
    ],
)
def test_rust_follows_the_module_tree(files, is_public):
    files = {f"src/{name}": text for name, text in (files | {"till.rs": PAY}).items()}
    assert compare(files | {"Cargo.toml": CARGO}) == {"removed pay" + "!" * is_public}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"lib.rs": ("pub mod a;", "mod a;"), "a.rs": PAY[0]}, {"removed a"}),
        (
            {"lib.rs": ("mod a;\npub use a::pay;", "mod a;\nuse a::pay;"), "a.rs": PAY[0]},
            {"removed pay"},
        ),
        ({"lib.rs": "pub mod a;", "a.rs": (PAY[0], None), "a/mod.rs": (None, PAY[0])}, set()),
        ({"lib.rs": (PAY[0], "mod a;\npub use a::pay;"), "a.rs": (None, PAY[0])}, set()),
        ({"lib.rs": (PAY[0], "pub use other::pay;")}, set()),
        (
            {
                "lib.rs": "mod a;\npub struct S;",
                "a.rs": (f"use crate::S;\nimpl S {{ {PAY[0]} }}", ""),
            },
            {"removed S.pay"},
        ),
        (
            {
                "lib.rs": "pub mod a;\nstruct S;",
                "a.rs": (f"use super::*;\nimpl S {{ {PAY[0]} }}", ""),
            },
            set(),
        ),
        (
            {
                "lib.rs": (f"pub struct S;\nimpl S {{ {PAY[0]} }}", "mod a;\npub struct S;"),
                "a.rs": (None, f"impl super::S {{ {PAY[0]} }}"),
            },
            set(),
        ),
    ],
)
def test_in_rust_a_break_is_a_path_that_stops_working(files, expected):
    files = {f"src/{name}": text for name, text in files.items()}
    assert breaks(files | {"Cargo.toml": CARGO}) == expected


@pytest.mark.parametrize(
    ("manifest", "index", "is_public"),
    [
        (package(main="dist/index.js"), "export { pay } from './till.js'", True),
        (package(main="dist/shop.cjs.js"), "export * from './till'", True),
        (package(types="./lib/index.d.ts"), "export * as till from './till'", True),
        (
            package(module="dist/esm/index.mjs"),
            "import { pay as p } from './till'\nexport { p }",
            True,
        ),
        (package(main="src/index.ts"), "module.exports = require('./till')", True),
        (package(main="src"), "const { pay } = require('./till')\nmodule.exports = { pay }", True),
        (package(main="src"), "module.exports = { till: require('./till') }", True),
        (package(exports={"./till": {"import": "./dist/till.js"}}), "", True),
        (package(exports={"./*": "./dist/*.js"}), "", True),
        (package(main="dist/index.js"), "import { pay } from './till'", False),
        (package(main="dist/index.js"), "export { other } from './till'", False),
        (package(main="dist/index.js", private=True), "export * from './till'", False),
        (package(main="dist/till.js", exports="./dist/index.js"), "", False),
        (package(exports={"./internal": "./dist/till.js"}), "", False),
        (package(main="dist/till.js", engines={"vscode": "1"}), "", False),
        (package(exports={"./unsafe/*": "./src/*"}), "", False),
        (package(bin="dist/index.js"), "export * from './till'", False),
    ],
)
def test_javascript_starts_from_the_entry_points(manifest, index, is_public):
    files = {"package.json": manifest, "src/index.ts": index, "src/till.ts": EXPORT}
    files = {f"packages/shop/{name}": text for name, text in files.items()}
    found = compare(files | {"package.json": package(private=True)})
    assert found == {"removed pay" + "!" * is_public}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("export { pay } from './till'", "", {"removed pay"}),
        ("export * from './till'", "", {"removed pay"}),
        ("export type { Bill } from 'other'", "", {"removed Bill"}),
        ("export { pay } from './till'", "export { pay as buy } from './till'", {"removed pay"}),
        ("export { pay } from './till'", "export * from './till'", set()),
        ("export function pay() {}", "export { pay } from './till'", set()),
        ("export default function () {}", "", {"removed default"}),
        ("export function f() {}", "'use strict'; /* f */\n  export function f() {}", set()),
        ("/*\nexport function f() {}\n*/", "", set()),
        ("const code = `\nexport function f() {}\n`", "", set()),
        ("export const a = 1, b = 2", "export const a = 1", {"removed b"}),
        ("export * from './till'", "export*from'./till'", set()),
        ("exports.pay = () => 1", "module.exports = { ...require('./till') }", set()),
        (
            "class K { f() {} }\nmodule.exports = K",
            "class K {}\nmodule.exports = K",
            {"removed K.f"},
        ),
        ("export default function f(a) {}", "const g = (a) => 1\nexport default g", set()),
    ],
)
def test_a_barrel_breaks_when_it_drops_a_name(old, new, expected):
    files = {"package.json": package(), "index.ts": (old, new), "till.ts": EXPORT[0]}
    assert breaks(files) == expected


def test_a_lost_entry_point_is_a_break():
    exports = {".": "./index.js", "./till": "./till.js"}
    manifests = package(exports=exports), package(exports={".": "./index.js"})
    files = {"package.json": manifests, "index.js": "", "till.js": EXPORT[0]}
    assert breaks(files) == {"removed ./till"}


def test_a_class_that_drops_a_base_loses_its_members():
    bases = "class A:\n  def f(s): 0\n  def g(s, a): 0\nclass B:\n  def g(s): 0\n"
    assert breaks({"a.py": (bases + "class K(A): 0", bases + "class K(B): 0")}) == {
        *("removed K.f", "signature K.g")
    }


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("class K: 0", "class K:\n def __init__(self, a): 0", True),
        ("class K: 0", "class K:\n def __init__(self, a=1): 0", False),
        ("class K:\n def __init__(self, a): 0", "class K: 0", True),
        ("class K(B):\n def __init__(self, a): 0", "class K(B): 0", False),
        ("class K:\n def __init__(self, a): self.a = a", "@dataclass\nclass K:\n a: T", False),
        ("@dataclass\nclass K:\n a: T", "@dataclass\nclass K:\n a: T\n b: T", True),
        ("@dataclass\nclass K:\n a: T", "@dataclass\nclass K:\n a: T\n b: T = field()", True),
        ("@dataclass\nclass K:\n a: T", "@dataclass\nclass K:\n a: T\n b: T = 1", False),
        ("@dataclass\nclass K:\n a: T", "@dataclass\nclass K:\n b: ClassVar\n a: T", False),
        ("@dataclass\nclass K:\n a: T", "@dataclass(kw_only=True)\nclass K:\n a: T", True),
        ("class K(NamedTuple):\n a: T\n b: T", "class K(NamedTuple):\n b: T\n a: T", True),
    ],
)
def test_a_class_must_still_take_its_old_arguments(old, new, broken):
    assert breaks({"a.py": (old, new)}) == ({"signature K.__init__"} if broken else set())


def test_a_library_with_a_command_does_not_offer_the_commands_code():
    manifest = SCRIPT + '# "Topic :: Software Development :: Libraries"'
    files = PYTHON | {"shop/cli.py": ("def run(): pass", ""), "pyproject.toml": manifest}
    assert breaks(files) == {"removed f"}


def test_deep_in_a_gem_only_what_is_explained_is_public():
    frame = "module A\nmodule B\nclass K\n{}end\nend\nend\n"
    old = frame.format("# Pays.\ndef pay; end\ndef tidy; end\n")
    assert breaks({"a.rb": (old, frame.format(""))}) == {"removed A.B.K.pay"}


def test_an_overload_may_move_to_another_file():
    code = "int f(char a);\n"
    files = {"a.hpp": ("int f(int a);\n" + code, "int f(int a);\n"), "b.hpp": ("", code)}
    assert compare(files) == {"moved f"}


PYTHON = {"shop/__init__.py": "", "shop/a.py": ("def f(): 0", "")}
GO = {"go.mod": "module x.org/shop", "pkg/a.go": ("package a\nfunc F() {}\n", "package a\n")}
JAVA = {"src/main/java/com/example/A.java": ("package com.example;\npublic class A {}", None)}
KOTLIN = {"app/src/main/kotlin/A.kt": ("class A", None)}
CSHARP = {"Shop/A.cs": ("public class A {}", None)}
RUBY = {"lib/a.rb": ("class A\nend", None)}
PHP = {"src/A.php": ("<?php class A {}", None)}
SWIFT = {"Sources/Shop/A.swift": ("public struct A {}", None)}
HEADER = {"a.h": ("int f(void);", "")}
SCRIPT = PYPROJECT + '[project.scripts]\nshop = "shop.a:f"\n'


@pytest.mark.parametrize(
    ("code", "library", "program"),
    [
        (PYTHON, {"pyproject.toml": PYPROJECT}, {"pyproject.toml": PYPROJECT + "# Private :: X"}),
        (PYTHON, {"setup.py": "setup()", "requirements.txt": ""}, {"requirements.txt": ""}),
        (PYTHON, {}, {"manage.py": ""}),
        (
            PYTHON,
            {"pyproject.toml": SCRIPT, "shop/__init__.py": "from .a import f"},
            {"pyproject.toml": SCRIPT},
        ),
        ({"src/lib.rs": PAY}, {"Cargo.toml": CARGO}, {"Cargo.toml": CARGO + "publish = false"}),
        (GO, {"shop.go": "package shop", "cmd/x/main.go": ""}, {"main.go": "package main"}),
        (PYTHON, {"pyproject.toml": PYPROJECT}, {"setup.py": "setup(name='b')", "src/b.py": ""}),
        (
            {"src/lib.rs": PAY, "src/main.rs": ""},
            {"Cargo.toml": CARGO},
            {"Cargo.toml": CARGO + 'categories = ["command-line-utilities"]'},
        ),
        (GO, {"example/main.go": "package main"}, {"server/main.go": "package main"}),
        (GO, {}, {"cmd/x/main.go": "", "tools.go": "//go:build tools\npackage tools"}),
        (GO, {}, {"cmd/shop/main.go": "package main"}),
        (JAVA, {"pom.xml": "<project/>"}, {"pom.xml": "<packaging>war</packaging>"}),
        (
            JAVA,
            {"src/main/java/module-info.java": "module m { exports com.example; }"},
            {"src/main/java/module-info.java": "module m { exports com.example to n; }"},
        ),
        (
            KOTLIN,
            {"app/build.gradle.kts": 'plugins { id("com.android.library") }'},
            {"app/build.gradle.kts": 'plugins { id("com.android.application") }'},
        ),
        (CSHARP, {"Shop/S.csproj": "<Project/>"}, {"Shop/S.csproj": "<OutputType>Exe<"}),
        (RUBY, {"Gemfile": "gemspec"}, {"Gemfile": "gem 'rails'"}),
        (PHP, {"composer.json": package()}, {"composer.json": package(type="project")}),
        (SWIFT, {"Package.swift": ".library(name:"}, {"Package.swift": ".executable(name:"}),
        (HEADER, {"Makefile": "\tinstall a.h $(includedir)"}, {"Makefile": "shop: a.o"}),
        (HEADER, {}, {"shop.gemspec": ""}),
        (JAVA, {}, {"shop.gemspec": ""}),
        (PYTHON, {"setup.cfg": "[flake8]"}, {"go.mod": ""}),
        ({"static/a.js": EXPORT}, {}, {"pyproject.toml": PYPROJECT}),
        (SWIFT, {"Shop.podspec": "Pod::Spec.new"}, {"Shop.xcodeproj/project.pbxproj": ""}),
        (
            {"lib/shop/a.rb": ("class A\nend", None)},
            {"shop.gemspec": "Gem::Specification\ns.executables = s.files.grep(/exe/)"},
            {"shop.gemspec": "Gem::Specification\ns.executables = ['shop']"},
        ),
        (
            {"shop-core/Cargo.toml": CARGO, "shop-core/src/lib.rs": PAY},
            {"shop/src/lib.rs": ""},
            {"shop/src/main.rs": ""},
        ),
        (HEADER, {}, {"include/shop.h": ""}),
    ],
)
def test_only_a_library_has_an_api(code, library, program):
    assert breaks(code | library)
    assert not breaks(code | program)


@pytest.mark.parametrize(
    ("frame", "here", "beside", "elsewhere"),
    [
        ("package p\nfunc F(a int) {{}}\n", "p/a.go", "p/b.go", "q/a.go"),
        ("package {};\npublic class A {{}}", "p/A.java", "p/B.java", "q/A.java"),
        ("namespace {};\npublic class A {{}}", "p/A.cs", "p/B.cs", "q/A.cs"),
        ("<?php\nnamespace {};\nclass A {{}}", "p/A.php", "p/B.php", "q/A.php"),
    ],
)
def test_a_move_breaks_only_if_it_leaves_the_namespace(frame, here, beside, elsewhere):
    old = {here: (frame.format("p"), None)}
    assert not breaks(old | {beside: (None, frame.format("p"))})
    [change] = breaks(old | {elsewhere: (None, frame.format("q"))})
    assert change.startswith("moved")


def test_a_renamed_module_breaks_its_imports_and_a_moved_package_does_not(branch):
    code = "def pay(basket):\n    return sum(basket)\n"
    branch.change(
        {"shop/__init__.py": "", "shop/till.py": code, "shop/bag.py": "LIMIT = 1\n"},
        {"src/shop/__init__.py": "", "src/shop/desk.py": code, "src/shop/bag.py": "LIMIT = 1\n"},
    )
    assert [each.name for each in branch.summary().symbols] == ["pay"]
    assert "- Moved `pay` from `shop/till.py` to `src/shop/desk.py`" in branch.markdown()


def test_a_dropped_export_is_named_with_its_barrel(branch):
    files = {"package.json": package(), "till.js": EXPORT[0], "index.js": "export let a\n"}
    branch.change(files | {"index.js": "export let a\r\nexport * from './till'\r\n"}, files)
    assert "- Removed the export `pay` in `index.js`" in branch.markdown()


WORDS = {
    "py": ("__init__", ["from .b import *", "from . import a", "from .a import a as b", "a = b"]),
    "ts": (
        "index",
        ["export * from './b'", "export * as a from '.'", "export { a as b } from './a'"],
    ),
    "rs": ("lib", ["pub mod a;", "pub mod b;", "pub use crate::*;", "pub use self::a::a as a;"]),
}


@given(st.sampled_from(list(WORDS)), st.data())
def test_circular_and_damaged_imports_come_to_an_end(suffix, data):
    front, lines = WORDS[suffix]
    line = st.sampled_from(lines)
    text = st.lists(line | line.map(lambda each: each[:-3]), max_size=4).map("\n".join)
    files = {f"p/{name}.{suffix}": (data.draw(text), data.draw(text)) for name in (front, "a", "b")}
    before = "".join(old for old, _ in files.values())
    assert all(change.split()[-1] in before for change in breaks(files))


@pytest.mark.parametrize(
    ("path", "text", "front", "is_public"),
    [
        ("packages/keys.py", "class Key: 0", "", False),
        ("packages/keys.py", "class Key: 0", "from .packages.keys import Key", True),
        ("benchmarks/keys.py", "class Key: 0", "", False),
        ("packages.py", "class Key: 0", "", True),
    ],
)
def test_bundled_packages_count_only_if_passed_on(path, text, front, is_public):
    files = {"pyproject.toml": PYPROJECT, "src/shop/__init__.py": front}
    assert breaks(files | {f"src/shop/{path}": (text, "")}) == (
        {"removed Key"} if is_public else set()
    )


@pytest.mark.parametrize(
    ("path", "frame", "member", "is_public"),
    [
        ("a.rb", "module A # :nodoc: all\nclass B\n@\nend\nend", "def self.f; end", False),
        ("a.rb", "# @api private\nmodule A\nX = 1\n@\nend", "def f; end", False),
        ("a.rb", "module A # :nodoc:\nX = 1\n@\nend", "def f; end", False),
        ("a.rb", "module A # :nodoc:\nclass B\n@\nend\nend", "def f; end", True),
        ("a.rs", "pub struct K;\n#[doc(hidden)]\nimpl K {\n@\n}", "pub fn f() {}", False),
    ],
)
def test_a_mark_on_a_module_or_impl_covers_what_is_in_it(path, frame, member, is_public):
    head, _, tail = frame.rpartition("@")
    assert bool(breaks({path: (head + member + tail, head + tail)})) == is_public


def test_an_heirs_own_member_hides_that_of_its_private_base():
    base = "class _B:\n  def f(self, a{}): 0\nclass A(_B):\n  def f(self): 0"
    assert compare({"a.py": (base.format(""), base.format(": int"))}) == {"signature _B.f"}


@pytest.mark.parametrize(
    ("path", "is_public"), [("src/utils", True), ("src", False), ("ci", False)]
)
def test_a_pattern_of_entries_covers_only_its_own_folder(path, is_public):
    manifest = package(exports={"./utils/*": "./dist/utils/*.js"})
    files = {"package.json": manifest, "src/utils/url.ts": "", f"{path}/till.ts": EXPORT}
    assert compare(files) == {"removed pay" + "!" * is_public}


def test_a_required_module_can_become_a_named_export():
    index = 'exports.Till = require("./till.js")'
    till = "class Till {}\n"
    files = {
        "package.json": package(),
        "index.js": (index, f"{index}.Till"),
        "till.js": (f"{till}module.exports = Till", f"{till}export {{ Till }}"),
    }
    assert breaks(files) == set()


def test_a_member_that_one_heir_hides_is_reached_through_another():
    base = "class _B:\n  def f(self{}): 0\nclass A(_B):\n  def f(self): 0\nclass C(_B): 0"
    assert breaks({"a.py": (base.format(", a"), base.format(""))}) == {"signature _B.f"}


def test_an_entry_that_is_null_bars_its_files():
    manifest = package(exports={"./*": "./dist/*.js", "./hidden/*": None})
    files = {"package.json": manifest, "src/hidden/till.ts": EXPORT}
    assert compare(files) == {"removed pay"}


@pytest.mark.parametrize(("target", "is_public"), [("Shop", True), ("Info", False)])
def test_only_the_targets_of_a_swift_library_are_public(target, is_public):
    manifest = (
        '.library(name: "Shop", targets: ["Shop"]) .target(name: "Shop") .target(name: "Info")'
    )
    files = {"Package.swift": manifest, f"Sources/{target}/a.swift": ("public func pay() {}", "")}
    assert compare(files) == {"removed pay" + "!" * is_public}


def test_a_method_that_moved_and_changed_is_not_said_to_be_removed():
    till = "pub struct Till;\nimpl Till {{ pub fn new(a: {}) {{ {} }} }}"
    old, new = till.format("u8", "one(two)"), till.format("Buffer", "three(four, five, six)")
    files = {"src/lib.rs": (old, "mod a;\npub use a::Till;"), "src/a.rs": (None, new)}
    assert breaks(files | {"Cargo.toml": CARGO}) == {"signature Till.new"}


@pytest.mark.parametrize("new", ["class A(abc.ABC): 0", "B = abc.ABCMeta('B')\nclass A(B): 0"])
def test_a_new_base_with_no_members_hides_no_removal(new):
    assert breaks({"a.py": ("class A:\n  def f(s): 0", new)}) == {"removed A.f"}


@pytest.mark.parametrize(("path", "is_public"), [("index.js", True), ("lib/till.js", False)])
def test_a_catch_all_entry_advertises_nothing(path, is_public):
    manifest = package(exports={".": "./index.js", "./*": "./*"})
    [change] = changes_in({"package.json": manifest, "index.js": "", path: EXPORT})
    assert (change.breaks, change.public) == (True, is_public)


def test_an_export_may_be_named_type():
    index = ("export {default as type} from 'far';", "export {type} from './kind.js';")
    files = {"index.js": index, "kind.js": (None, "export function type(a) {}")}
    assert breaks(files | {"package.json": package()}) == set()


def test_a_base_is_found_by_its_whole_dotted_name():
    cart = ("class A:\n  def f(s): 0", "import shop.base\nclass A(shop.base.B): 0")
    files = {"shop/__init__.py": "", "shop/base.py": "class B: 0", "shop/cart.py": cart}
    assert breaks(files) == {"removed A.f"}


def test_a_module_that_moved_is_the_break_and_not_its_harmless_edit(branch):
    body = "".join(f"    step({n})\n" for n in range(9))
    old = {"shop/__init__.py": "", "shop/a.py": f"def pay(sum):\n{body}"}
    branch.change(old, {"shop/__init__.py": "", "shop/b.py": f"def pay(sum, tip=0):\n{body}"})
    assert "- Moved `pay` from `shop/a.py` to `shop/b.py`\n" in branch.markdown()


def test_a_class_that_left_its_namespace_says_it_for_its_members():
    moved = "package {};\npublic interface Renderer {{ void render(); }}"
    user = "package old;\n{}public class Page implements Renderer {{}}"
    files = {
        "src/Renderer.java": (moved.format("old"), moved.format("other")),
        "src/Page.java": (user.format(""), user.format("import other.Renderer;\n")),
    }
    assert breaks(files) == {"moved Renderer"}


def test_an_overload_may_move_to_another_part_of_its_class():
    frame = "public partial class K {{ {} }}"
    one, other = "public void F() {}", "public void F(int a) {}"
    files = {"K.cs": (frame.format(one + other), frame.format(one))}
    assert breaks(files | {"Old.cs": (None, frame.format(other))}) == set()


def test_a_ruby_file_that_only_reopened_a_class_does_not_remove_it():
    plugin = "class Adapter\n  class Http\n  end\nend"
    files = {"lib/adapter.rb": "class Adapter\nend", "lib/adapter/http.rb": (plugin, None)}
    assert breaks(files) == {"removed Adapter.Http"}


def test_a_foreign_base_that_a_class_always_had_makes_up_for_nothing():
    base = "class Base:\n  def close(self): 0\n"
    old, new = (f"{base}class K({bases}): 0" for bases in ("Base, io.Stream", "io.Stream"))
    assert breaks({"a.py": (old, new)}) == {"removed K.close"}


@pytest.mark.parametrize("folder", [".mvn/wrapper", "src/DocumentationExamples"])
def test_a_tools_folder_and_a_project_of_examples_have_no_api(folder):
    assert breaks({f"{folder}/A.java": ("public class A {}", None)}) == set()


def test_a_script_that_no_import_can_spell_has_no_api():
    assert breaks({"git-sync.py": ("def sync(): 0", "")}) == set()


@pytest.mark.parametrize(
    ("old", "new", "is_break"),
    [
        ("shop.py", "shop.rb", True),
        ("shop.py", "shop.pyx", False),
        ("shop.py", "tests/till.py", True),
        ("shop.py", "vendor/till.py", True),
        ("shop", "shop.py", False),
        ("tests/till.py", "shop.py", False),
        ("shop.tmpl", "shop.swift", False),
        ("shop.js", "shop.java", False),
    ],
)
@pytest.mark.parametrize("edit", ["", "# Now here.\n"])
def test_a_file_that_leaves_its_language_or_the_source_is_gone(branch, old, new, is_break, edit):
    text = "def pay():\n" + "".join(f"    step({n})\n" for n in range(9))
    branch.change({old: text}, {new: text + edit})
    assert [each["name"] for each in branch.json()["api_breaks"]] == ["pay"] * is_break


def test_a_base_may_be_named_through_its_package_alone():
    heir = "import shop\nclass Socket(shop.web.Handler):\n  {}\n"
    method = "def check(self): 0"
    files = {
        "shop/__init__.py": "",
        "shop/web.py": ("class Handler: 0", f"class Handler:\n  {method}"),
        "shop/socket.py": (heir.format(method), heir.format("pass")),
    }
    assert breaks(files) == set()


def test_a_part_of_a_class_takes_only_its_members_along():
    files = {"K.cs": "public partial class K {}"}
    files["K.Old.cs"] = "public partial class K { public void F() {} }", None
    assert breaks(files) == {"removed K.F"}


def test_typings_may_open_their_namespace_or_close_it_again():
    package = {"package.json": '{"name": "a", "types": "index.d.ts"}'}
    members = "class K {\n  f(a: string): void;\n}\n"
    closed, opened = f"declare namespace a {{\n{members}}}\nexport = a;\n", f"export {members}"
    assert breaks(package | {"index.d.ts": (closed, opened)}) == set()
    assert breaks(package | {"index.d.ts": (opened, closed)}) == set()
    assert breaks(package | {"index.d.ts": (closed, "export class K {}\n")})


def test_a_lost_export_is_not_blamed_on_a_harmless_new_signature():
    files = {
        "package.json": '{"name": "a", "main": "index.ts"}',
        "index.ts": ("export { f } from './f'\n", "export {}\n"),
        "f.ts": ("export function f(a: string) {}\n", "export function f(b: string) {}\n"),
    }
    assert breaks(files) == {"removed f"}
    assert breaks({"a.ts": ("export function f() {}", "function f() {}")}) == {"removed f"}


def test_a_crates_root_may_move_whatever_its_examples_import():
    code, manifest = '#[doc = r#"\nuse a::decode;\n"#]\npub fn decode() {}\n', "[package]\n"
    files = {
        "a/Cargo.toml": (f'{manifest}[lib]\npath = "lib.rs"\n', manifest),
        "a/lib.rs": (code, None),
        "a/src/lib.rs": (None, code),
    }
    assert breaks(files) == set()
