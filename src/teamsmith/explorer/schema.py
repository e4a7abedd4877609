"""The tables of a study. Whoever changes them, or a stored type, raises the format and adds a migration."""

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"Team")
# The values of `standing`. The last three are for a rerun on another simulator, a failed attempt that was repeated,
# and a run with other values of the constants.
SUPERSEDED, RANKED, CONFIRMING, RETRIED, VARIED = 0, 1, 2, 3, 4
IN_USE = f"standing IN ({RANKED}, {CONFIRMING})"

TABLES = {
    "facts": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "designs": "id TEXT PRIMARY KEY, choices TEXT NOT NULL",
    "inputs": "id INTEGER PRIMARY KEY, files TEXT NOT NULL UNIQUE",
    "runs": """
        number INTEGER PRIMARY KEY,
        identity TEXT NOT NULL,
        simulator TEXT NOT NULL,
        seed INTEGER NOT NULL,
        inputs INTEGER REFERENCES inputs,
        design TEXT NOT NULL REFERENCES designs,
        standing INTEGER NOT NULL,
        confirms INTEGER NOT NULL,
        final INTEGER NOT NULL,
        result TEXT NOT NULL,
        log TEXT NOT NULL
    """,
    "traces": "run INTEGER PRIMARY KEY REFERENCES runs, trace TEXT NOT NULL",
}


def create_tables() -> str:
    """Those that are missing."""
    return f"""
        PRAGMA application_id = {APPLICATION_ID};
        PRAGMA user_version = {FORMAT_VERSION};
        {"".join(f"CREATE TABLE IF NOT EXISTS {name} ({columns});" for name, columns in TABLES.items())}
        CREATE INDEX runs_by_design ON runs (design, seed);
        CREATE UNIQUE INDEX runs_in_use ON runs (identity, simulator, seed) WHERE {IN_USE};
    """
