"""Python can import nearly anything. Only what a package exports or documents is headlined."""

import pytest
from support.changes import changes_in

FRONT = "from .cart import Cart"
TAX = ("def tax():\n  'What is due.'", "")
CART = "from .cart import cart"
RATE = ("RATE = 1", "")
DESCRIBED = "class Cart:\n  '''{}:\n  a: All.'''\n  a = 1"
ONE_BY_ONE = ".. autoclass:: shop.Cart\n" + "".join(f"   .. automethod:: m{n}\n" for n in range(9))


def cart(member):
    frame = "class Cart:\n  def __init__(self):\n    pass\n"
    return f"{frame}{member}\n", frame


@pytest.mark.parametrize(
    ("files", "is_public"),
    [
        ({"shop/util.py": TAX}, False),
        ({"shop/util.py": TAX, "shop/__init__.py": "", "docs/index.md": "Use `shop.cart`."}, False),
        ({"shop/util.py": TAX, "README.md": "Mind the tax."}, False),
        ({"shop/util.py": TAX, "docs/changelog.md": "- Fix `tax`."}, False),
        ({"shop/util.py": ("def tax(): 0", ""), "docs/api.md": "::: shop.util"}, False),
        ({"shop/cart.py": cart("  def pay(self): 0"), "docs/a.md": "Use `shop.Cart`."}, False),
        (
            {
                "shop/__init__.py": (FRONT, "from .b import Cart"),
                "shop/cart.py": ("class Cart: 0", None),
                "shop/b.py": (None, "class Cart: 0"),
            },
            False,
        ),
        ({"shop/cart.py": cart("  def pay(self): 0"), "docs/a.md": "`shop.Cart().pay()`"}, True),
        ({"shop/cart.py": cart("  def pay(s): 'Pays.'"), "docs/a.md": "::: shop.Cart"}, True),
        ({"shop/cart.py": cart("  PATTERN = 'a+'")}, False),
        ({"shop/util.py": RATE, "docs/api.rst": ".. automodule:: shop.util"}, False),
        ({"shop/__init__.py": (f"{FRONT}\nPY3 = True", FRONT)}, False),
        ({"shop/cart.py": cart("    self.seen = 0")}, False),
        ({"shop/util.py": ("class K:\n  def f(self): 0", "class K: 0")}, False),
        (
            {"shop/util.py": TAX, "shop/a.py": TAX[0], "shop/__init__.py": "from .a import tax"},
            False,
        ),
        ({"shop/util.py": ("rate = 1", ""), "shop/__init__.py": ""}, False),
        (
            {"shop/cart.py": ("def cart(): 0\nA = 1", "def cart(): 0"), "shop/__init__.py": CART},
            False,
        ),
        ({"shop/util.py": RATE, "shop/__init__.py": ""}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": ""}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": "", "docs/requirements.txt": "sphinx"}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": f"{FRONT}\nfrom . import util"}, True),
        ({"shop/util.py": TAX, "shop/__init__.pyi": "from .util import tax as tax"}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": f"{FRONT}\n__getattr__ = lazy('tax')"}, True),
        ({"shop/util.py": TAX, "docs/v1.0/exchanges.rst": ".. autosummary::\n\n   tax"}, True),
        ({"shop/util.py": TAX, "docs/api.rst": ".. autosummary::\n   :recursive:"}, True),
        ({"till.py": TAX, "docs/index.md": "Use `till.open`."}, True),
        ({"shop/cart.py": cart("  total = attr.ib()")}, True),
        ({"shop/cart.py": (DESCRIBED.format("Attributes"), "class Cart: 0")}, True),
        ({"shop/cart.py": (DESCRIBED.format("Parameters"), "class Cart: 0")}, False),
        ({"shop/cart.py": cart("  def pay(s): 'Pays.'"), "docs/a.rst": ONE_BY_ONE}, False),
        (
            {
                "shop/cart.py": "from .base import B\nclass Cart(B): 0",
                "shop/base.py": ("class B:\n  def f(s): 0", "class B: 0"),
            },
            True,
        ),
        ({"shop/util.py": TAX, "shop/__init__.py": "from .util import tax"}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": "from .util import *"}, True),
        ({"shop/util.py": TAX, "shop/__init__.py": "__all__ = ['util']"}, True),
        ({"shop/taxes.py": ("__all__ = ['tax']\ndef tax(): 0", "")}, True),
        ({"shop/util.py": ("__all__ = ['tax']\ndef tax(): 0", "")}, False),
        ({"shop/compat/__init__.py": TAX}, False),
        ({"shop/typing.py": ("from t import U\n__all__ = ['U']", ""), "README.md": "`U`"}, False),
        ({"shop/util.py": TAX, "readme.rst": "Call ``tax()``."}, True),
        ({"shop/util.py": RATE, "Docs/guide/rates.MD": "Set `RATE`."}, True),
        ({"shop/util.py": TAX, "docs/api.rst": ".. automodule:: shop.util"}, True),
        ({"shop/util.py": TAX, "docs/api.md": "::: shop.util"}, True),
        ({"shop/__init__.py": (f"{FRONT}\ndef tax(): 0", FRONT)}, True),
        ({"shop/__init__.py": (f"{FRONT}\n__version__ = '1'", FRONT)}, True),
        ({"shop/__init__.py": (FRONT, "")}, True),
        ({"shop/cart.py": cart("  total: int = 0")}, True),
        ({"shop/cart.py": ("class Cart(Enum):\n  A = 1", "class Cart(Enum): 0")}, True),
        ({"shop/util.py": TAX, "README.md": "    from shop.util import rate, tax"}, True),
        ({"shop/cart.py": cart("  def pay(self): 0")}, True),
        ({"shop/cart.py": cart("    #: What was seen.\n    self.seen = 0")}, True),
        ({"shop/cart.py": cart("    self.seen = 0"), "README.md": "print(cart.seen)"}, True),
        (
            {
                "shop/cart.py": (
                    "class B:\n  def f(s): 0\nclass Cart(B): 0",
                    "class B: 0\nclass Cart(B): 0",
                )
            },
            True,
        ),
    ],
)
def test_a_break_is_public_if_the_name_is_exported_or_documented(files, is_public):
    package = {"shop/__init__.py": FRONT, "shop/cart.py": "class Cart: 0"}
    assert [each.public for each in changes_in(package | files) if each.breaks] == [is_public]


def test_any_other_is_flagged_and_not_headlined(branch):
    package = {"shop/__init__.py": FRONT, "shop/cart.py": "class Cart: 0", "shop/util.py": "x = 1"}
    branch.change(package | {"shop/util.py": "x = 1\ndef tax(): 0"}, package)
    text = branch.markdown()
    assert "Public API" not in text
    assert "Removed or changed, though probably internal: `tax`" in text
    assert "removes `tax`" in text
    assert [(each["name"], each["public"]) for each in branch.json()["api_breaks"]] == [
        ("tax", False)
    ]


@pytest.mark.parametrize(
    ("path", "frame", "member", "is_public"),
    [
        ("a.php", "<?php class K { @ }", "protected $cache;", False),
        ("a.java", "public class K { @ }", "protected int size;", False),
        ("a.rb", "class K\n@\nend", "PATTERN = 1", False),
        ("a.java", "public class K { @ }", "protected void f() {}", True),
        ("a.rb", "module M\n@\nend", "VERSION = 1", True),
        ("a.rb", "module M\n@\nend", "ALGORITHMS = []", False),
        ("a.rb", "module M\n@\nend", "Error = Class.new(StandardError)", True),
    ],
)
def test_what_a_class_keeps_for_itself_is_not_headlined(path, frame, member, is_public):
    [change] = changes_in({path: (frame.replace("@", member), frame.replace("@", ""))})
    assert (change.breaks, change.public) == (True, is_public)


@pytest.mark.parametrize(
    ("readme", "comment", "is_public"),
    [
        ("Call `Cart.new`.", "", False),
        ("Call `Cart.new`.", "# Whether it has nothing.", True),
        ("Ask `cart.empty?`.", "", True),
        ("A cart.", "", True),
    ],
)
def test_a_ruby_method_is_headlined_if_anything_tells_of_it(readme, comment, is_public):
    old = f"class Cart\n  {comment}\n  def empty?\n  end\nend"
    changes = changes_in({"README.md": readme, "lib/cart.rb": (old, "class Cart\nend")})
    assert [each.public for each in changes if each.breaks] == [is_public]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_public"),
    [
        ("a.go", "package p\n// F is for internal use.\nfunc F() {}", "package p", False),
        ("a.go", "package p\n// F reads the internal state.\nfunc F() {}", "package p", True),
        ("a.rs", "/// Not part of the public API.\npub fn f() {}", "", False),
        ("a.rs", "pub enum E {\n  /// Internal error.\n  Internal,\n}", "pub enum E {}", True),
        ("a.py", "def irr():\n  'Internal rate of return.'", "", True),
        ("a.py", "def f():\n  'This function is internal.'", "", False),
        ("a.py", "def f():\n  'Reads. :meta private:'", "", False),
        ("a.rb", "class A\n  # The most.\n  MAX = 1\nend", "class A\nend", True),
        ("a.rs", "pub mod internal {\n  pub fn f() {}\n}", "pub mod internal {\n}", False),
        ("a.rs", "pub type __Width = u8;", "", False),
        ("a.kt", "class K {\n  val _stack = 1\n}", "class K {\n}", False),
        ("a.php", "<?php class K { public function __get($a) {} }", "<?php class K {}", True),
        (
            "K.java",
            "public class K {\n  /** An internal method. */\n  public void f() {}\n}",
            "public class K {}",
            False,
        ),
        (
            "a.py",
            "class K:\n  'Internal implementation of `g`.'\n  def f(self): 0",
            "class K:\n  'Internal implementation of `g`.'",
            False,
        ),
    ],
)
def test_in_any_language_a_name_or_its_documentation_can_disown_it(path, old, new, is_public):
    [lost] = (each for each in changes_in({path: (old, new)}) if each.breaks)
    assert lost.public == is_public


@pytest.mark.parametrize(("comment", "is_public"), [("", False), ("# Reads a page.\n", True)])
def test_a_ruby_class_needs_a_comment_or_the_manual(comment, is_public):
    files = {"a.gemspec": "Gem::Specification.new", "README.md": "Use `Shop`."}
    [lost] = changes_in(files | {"lib/a.rb": (f"{comment}class Reader\nend\n", "")})
    assert (lost.breaks, lost.public) == (True, is_public)


@pytest.mark.parametrize(("folder", "is_public"), [("lib", False), ("locales", True)])
def test_an_entry_that_opens_the_whole_build_advertises_nothing(folder, is_public):
    exports = f'{{".": "./index.js", "./{folder}/*": "./{folder}/*.js"}}'
    files = {"package.json": f'{{"name": "a", "exports": {exports}}}', "index.js": "export {}\n"}
    [lost] = changes_in(files | {f"{folder}/a.js": ("export function f() {}\n", "")})
    assert (lost.breaks, lost.public) == (True, is_public)
