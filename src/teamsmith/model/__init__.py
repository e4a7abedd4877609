"""Frozen types, units and expressions."""
