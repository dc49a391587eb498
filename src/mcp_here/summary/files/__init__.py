"""What the changed files are for, who owns them, and what shows inside them."""
