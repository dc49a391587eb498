"""The rules by which a tool's parameters are filled."""
