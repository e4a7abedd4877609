"""The language server. It reads a model's Python files, and never runs them."""
