"""`install`, `uninstall` and `doctor`: plan the edits, apply them, take them back, check them."""
