"""Managed traffic: plans trips in space and time. It knows no simulator."""
