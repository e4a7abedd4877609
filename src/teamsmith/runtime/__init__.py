"""Runs a scenario on any simulator: orders, resources, messages, faults and goals."""
