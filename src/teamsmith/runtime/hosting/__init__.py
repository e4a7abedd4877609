"""Loads and calls the code of a mission: central, on board, or for a whole team at once."""
