"""A checker for each construct of the language."""
