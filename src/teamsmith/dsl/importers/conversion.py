"""From a foreign file to mission text that has passed the checker."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from teamsmith.dsl.importers import uvl, xmi
from teamsmith.dsl.importers.contract import Importer, Line, Translation
from teamsmith.dsl.loader import CheckedModel, load_model
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span, read_source
from teamsmith.model import limits
from teamsmith.support.errors import Diagnostic, InputError, ModelError

# Add a new format here.
IMPORTERS: tuple[Importer, ...] = (uvl.IMPORTER, xmi.IMPORTER)
_PLACE = attrgetter("line", "column")


class Conversion(NamedTuple):
    text: str
    checked: CheckedModel
    omissions: list[Diagnostic]
    assumptions: list[Diagnostic]
    translation: Translation


def convert(file: Path, destination: Path, *, fixed: bool) -> Conversion:
    """Writes nothing. The text is checked as if it stood at `destination`."""
    source = read_source(file)
    try:
        translation = _find_importer(source).translate(source, fixed)
    except MistakeError as mistake:
        raise ModelError([mistake.diagnostic]) from None
    omissions = sorted(translation.omissions, key=_PLACE)
    assumptions = sorted(translation.assumptions, key=_PLACE)
    lines = [*_preface(file, translation, omissions, assumptions), *translation.lines]
    text = "".join(f"{line.text}\n" for line in lines)
    if len(text.encode()) > limits.FILE_BYTES:
        raise InputError(f"{file} gives a mission larger than the limit of {limits.FILE_BYTES >> 20} MiB")
    try:
        checked = load_model(destination, source=Source(str(destination), text))
    except ModelError as error:
        errors = [diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error"]
        raise ModelError([_at_origin(each, destination, lines, source) for each in errors]) from None
    return Conversion(text, checked, omissions, assumptions, translation)


def _find_importer(source: Source) -> Importer:
    """Content counts first. A damaged file goes by its suffix, since that importer can say what is wrong."""
    suffix = Path(source.name).suffix.lower()
    fitting = [importer for importer in IMPORTERS if importer.opening.match(source.text)]
    fitting += [importer for importer in IMPORTERS if suffix in importer.suffixes]
    if not fitting:
        formats = " or ".join(f"{each.description} ({', '.join(each.suffixes)})" for each in IMPORTERS)
        raise MistakeError(Span(source, 0, 1), "this file is in no format that can be imported", f"Give {formats}.")
    return fitting[0]


def _preface(
    file: Path, translation: Translation, omissions: Sequence[Diagnostic], assumptions: Sequence[Diagnostic]
) -> list[Line]:
    comments = [f"Imported from {file.name}."]
    for heading, notes in (("Not carried over:", omissions), ("Assumed:", assumptions)):
        if notes:
            comments += ["", heading, *(f"  line {each.line}: {each.message}" for each in notes)]
    if translation.renames:
        comments += ["", "Renamed:", *(f'  "{old}" is {new}' for old, new in translation.renames.items())]
    shown = ("".join(letter if letter.isprintable() else " " for letter in comment) for comment in comments)
    return [*(Line(f"# {comment}".rstrip()) for comment in shown), Line("")]


def _at_origin(error: Diagnostic, destination: Path, lines: Sequence[Line], source: Source) -> Diagnostic:
    """The user never sees the text that failed, so neither its lines nor advice on editing it would help."""
    if error.file != str(destination):
        return error
    origin = lines[min(error.line, len(lines)) - 1].origin or Span(source, 0, 1)
    return origin.diagnostic("error", error.message, "No mission was written.")
