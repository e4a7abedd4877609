"""Names, units and types of expressions."""
