"""The importers, and the choice of one for a file."""

from pathlib import Path

from teamsmith.dsl.importers import uvl, xmi
from teamsmith.dsl.importers.contract import Importer
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span

# Add a new format here.
IMPORTERS: tuple[Importer, ...] = (uvl.IMPORTER, xmi.IMPORTER)


def find_importer(source: Source) -> Importer:
    """Content counts first. A damaged file goes by its suffix, since that importer can say what is wrong."""
    suffix = Path(source.name).suffix.lower()
    fitting = [importer for importer in IMPORTERS if importer.recognises(source.text)]
    fitting += [importer for importer in IMPORTERS if suffix in importer.suffixes]
    if not fitting:
        formats = " or ".join(f"{each.description} ({', '.join(each.suffixes)})" for each in IMPORTERS)
        raise MistakeError(Span(source, 0, 1), "this file is in no format that can be imported", f"Give {formats}.")
    return fitting[0]
