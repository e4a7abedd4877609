"""Reads the levels, walls, lanes, doors and lifts of a building from other tools' files."""
