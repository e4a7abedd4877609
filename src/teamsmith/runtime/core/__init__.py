"""The clock, the state, the log and the goals of one run."""
