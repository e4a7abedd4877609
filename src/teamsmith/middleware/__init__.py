"""Algorithms in other processes: the JSON protocol, its transports, and recordings of runs."""
