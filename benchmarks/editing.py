"""How soon the language server answers a real client, on each bundled mission. The target is 300 ms."""

import statistics
import time

from editor_client import CURSOR, Editor
from reporting import chosen

from teamsmith.dsl.readers.finding import bundled_missions

EDITS = 20
TARGET_MS = 300


def milliseconds(action, *arguments):
    started = time.perf_counter()
    answer = action(*arguments)
    return 1000 * (time.perf_counter() - started), answer


def measure(path):
    """A new server for each mission, so that its first check finds nothing loaded."""
    text = path.read_text(encoding="utf-8")
    body = text.rstrip().removesuffix("}")
    start, editor = milliseconds(Editor)
    with editor:
        first, _ = milliseconds(editor.check, path, text)
        checks, completions = [], []
        for edit in range(EDITS):
            # A sound model is the slowest to check, since every stage runs and its designs are counted.
            took, found = milliseconds(editor.check, path, f"{body}  const typed = {edit} m\n}}\n")
            assert not found, found
            checks.append(took)
            # As in an editor, the request follows the key at once, and competes with that key's check.
            took, offers = milliseconds(editor.complete, path, f"{body}  metric typed{edit} = sum(team.{CURSOR})\n}}\n")
            assert "energy" in [offer.label for offer in offers]
            completions.append(took)
            editor.diagnostics(path)
    return start, first, checks, completions


def main():
    missions, slowest = bundled_missions(), 0
    print(f"{'ms':16} start-up  first open  edit to diagnostics (median, most)  completion (median, most)")
    for name in chosen(missions, "mission"):
        start, first, checks, completions = measure(missions[name])
        slowest = max(slowest, *checks, *completions)
        print(
            f"{name:16} {start:8.0f}  {first:10.0f}  {statistics.median(checks):27.0f} {max(checks):6.0f}"
            f"  {statistics.median(completions):18.0f} {max(completions):6.0f}",
            flush=True,
        )
    print(f"The slowest answer to an edit took {slowest:.0f} ms; the target is {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
