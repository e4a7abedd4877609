"""Carries out the orders that robots are given."""
