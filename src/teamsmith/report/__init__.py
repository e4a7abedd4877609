"""Plots, the HTML report and replays."""
