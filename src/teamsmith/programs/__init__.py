"""Starts other programs, talks to them, and sees that none is left behind."""
