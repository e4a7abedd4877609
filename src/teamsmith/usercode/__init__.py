"""Reads, imports and watches the Python that users write."""
