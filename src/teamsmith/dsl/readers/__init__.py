"""Finds and reads the files that a model is made of."""
