"""Files that a model names: maps, lists of places, and data for its Python."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from teamsmith.dsl.expressions.scope import Draft, Scope, Sort, Typed
from teamsmith.dsl.syntax.nodes import Node, Phrase, Text
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.vocabulary import PROPERTIES
from teamsmith.model.expressions import Constant
from teamsmith.model.geography import LatLon, point_at
from teamsmith.model.units import LENGTH, PLAIN
from teamsmith.support.errors import InputError, ModelError

if TYPE_CHECKING:
    from teamsmith.dsl.readers.place_lists import ListedPlace

Contents = TypeVar("Contents")
_SORTS: dict[type, Sort] = {bool: "flag", float: "number", str: "text"}


def read_data_file(scope: Scope, node: Node, read: Callable[[Path], Contents], example: str) -> Contents:
    """The path starts at the folder of the file that names it."""
    if not isinstance(node, Text):
        raise MistakeError(node.span, "this is not a file name in double quotes", f"Write it like this: {example}")
    path = Path(node.span.source.name).parent / node.text.replace("\\", "/")
    if (path, read) not in scope.files_read:
        scope.data_files.append(path)
        try:
            scope.files_read[path, read] = read(path)
        except InputError as error:
            scope.files_read[path, read] = error
    contents: Contents | InputError = scope.files_read[path, read]
    if isinstance(contents, ModelError):
        mistake = MistakeError(node.span, f'"{node.text}" has mistakes')
        mistake.others = contents.diagnostics
        raise mistake
    if isinstance(contents, InputError):
        raise MistakeError(node.span, str(contents))
    return contents


def fill_listed_place(draft: Draft, place: "ListedPlace", origin: LatLon | None) -> None:
    position = point_at(*place.position[::-1], *origin) if place.is_in_degrees and origin else place.position
    draft.properties["position"] = Typed((Constant(value=position),), "point", LENGTH)
    known = PROPERTIES[draft.kind]
    for name, (value, dimension) in place.properties.items():
        typed = Typed((Constant(value=value),), _SORTS[type(value)], dimension)
        if name not in known:
            draft.own_properties[name] = typed
            continue
        rule = known[name].rule
        sort = "number" if rule.form == "whole" else rule.form
        if objection := rule.objection(value) if (typed.sort, dimension) == (sort, PLAIN) else f"must be plain {sort}":
            hint = (
                f"It is the {draft.kind}'s own: {rule.meaning.lower()}. If you mean something else, rename the column."
            )
            raise MistakeError(draft.span, f"on line {place.line} of this file, '{name}' {objection}", hint)
        draft.properties[name] = typed


def check_data(scope: Scope, phrases: Iterable[Phrase], folder: Path) -> tuple[str, ...]:
    """The files and folders that the model says its Python reads."""
    names = []
    for node in (node for phrase in phrases for node in phrase.values or (phrase.word,)):
        if not isinstance(node, Text) or not node.text:
            scope.problems.error(node.span, "'data' takes file names", 'Write it like this: data "weights.npy"')
        elif not os.path.exists(folder / (name := node.text.replace("\\", "/"))):  # noqa: PTH110 - it never raises
            scope.problems.error(node.span, f'there is no file "{node.text}"', "The path starts at the model's folder.")
        else:
            names.append(name)
    return tuple(names)
