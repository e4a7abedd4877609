"""Imports a feature model written in UVL, the Universal Variability Language."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from teamsmith.dsl.importers.contract import Importer, Line, Translation
from teamsmith.dsl.importers.features import Feature, FeatureModel
from teamsmith.dsl.importers.naming import Names, valid_name
from teamsmith.dsl.importers.ordering import untangle
from teamsmith.dsl.importers.uvl_constraints import ConstraintWriter, InexpressibleError
from teamsmith.dsl.importers.uvl_tree import INDENT, TreeWriter
from teamsmith.dsl.syntax.problems import MistakeError
from teamsmith.dsl.syntax.source import Source, Span
from teamsmith.support.errors import Diagnostic, InputError, TeamsmithError, listed

_OPENING = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*+(?:namespace[ \t]+[^{;\n]+\n|(?:include|imports|features)\b)", re.S)
_FRAMES = 5000  # the parser takes four for each level of the tree
_QUOTED_LENGTH = 80


def _translate(source: Source, fixed: bool) -> Translation:
    if not _OPENING.match(source.text):
        start = len(source.text) - len(source.text.lstrip())
        message = "this is not a UVL feature model" if source.text.strip() else "this file is empty"
        hint = "UVL starts with 'namespace', 'include', 'imports' or 'features'."
        raise MistakeError(Span(source, start, start + 1), message, hint)
    if fixed:
        raise InputError("--fixed does not apply to UVL, which holds no single design. Import it, then use --pick.")
    try:
        from teamsmith.dsl.importers.uvl_parser import parse_uvl
    except ImportError:
        raise TeamsmithError(
            "reading UVL needs the uvlparser library. In teamsmith's clone, run: pip install '.[uvl]'"
        ) from None
    frames = sys.getrecursionlimit()
    sys.setrecursionlimit(max(frames, _FRAMES))
    try:
        return _mission(parse_uvl(source), Path(source.name).stem)
    except RecursionError:
        raise MistakeError(Span(source, 0, 1), "features or brackets are nested too deeply to read") from None
    finally:
        sys.setrecursionlimit(frames)


def _mission(model: FeatureModel, file_stem: str) -> Translation:
    features = list(model.root.family())
    _refuse_repeats(features)
    names = Names(feature.name for feature in features)
    costs, constants, declarations = {}, {}, []
    for feature in features:
        for key, value in feature.attributes.items():
            if value is not None and key.lower() == "cost" and value >= 0 and feature.name not in costs:
                costs[feature.name] = f"{value:f}"
            elif value is not None:  # only what is inside a robot or computer can have a `property`
                constant = constants[feature.name, key] = names.fresh(f"{feature.name} {key}")
                declarations.append(Line(f"{INDENT}const {constant} = {value:f}", feature.span))
    omissions, constraints = list(_left_out(model, features)), []
    writer = ConstraintWriter(model, names, constants)
    for formula in model.constraints:
        try:
            constraints.append(Line(f"{INDENT}constraint {writer.write(formula)}", formula.span))
        except InexpressibleError as reason:
            written = " ".join(formula.span.source.text[formula.span.start : formula.span.end].split())
            quoted = written if len(written) <= _QUOTED_LENGTH else f"{written[:_QUOTED_LENGTH]}..."
            message = f"the constraint `{quoted}` is dropped because {reason}, so the count is an upper bound"
            omissions.append(formula.span.diagnostic("warning", message))
    lines = [
        Line(f"mission {valid_name(model.namespace or file_stem)} {{", model.root.span),
        Line(f"{INDENT}duration 10 min  # a placeholder: a feature model has no duration"),
    ]
    if untangle(model):
        lines.append(Line(f"{INDENT}# Siblings are reordered: counting is faster when tied options stand together."))
    tree = TreeWriter(model.root, names, costs)
    for section in filter(None, (declarations, tree.lines, tree.rules, constraints)):
        lines += [Line(""), *section]
    return Translation([*lines, Line("}")], omissions, names.renames)


def _refuse_repeats(features: Sequence[Feature]) -> None:
    seen: dict[str, Feature] = {}
    for feature in features:
        if (first := seen.setdefault(feature.name, feature)) is not feature:
            message = f"'{feature.name}' is already the name of a feature on {first.span.place_seen_from(feature.span)}"
            raise MistakeError(feature.span, message, "Give each its own name.")


def _left_out(model: FeatureModel, features: Sequence[Feature]) -> Iterator[Diagnostic]:
    for span in model.imports.values():
        message = f"the imported model {span.text} is not read, so its own choices are not counted"
        yield span.diagnostic("warning", message)
    holders: dict[str, list[Feature]] = defaultdict(list)
    for feature in features:
        if feature.value_type != "Boolean":
            message = f"the {feature.value_type} value of '{feature.name}' is left out: it is only chosen or not"
            yield feature.span.diagnostic("warning", message)
        if feature.copies:
            message = f"the cardinality {feature.copies} of '{feature.name}' is left out, so copies are not counted"
            yield feature.span.diagnostic("warning", message)
        for key in (key for key, value in feature.attributes.items() if value is None):
            holders[key].append(feature)
    for key, some in holders.items():
        message = f"the attribute '{key}' of {listed([each.name for each in some])} is left out: it is not a number"
        yield some[0].span.diagnostic("warning", message)


IMPORTER = Importer("a UVL feature model", (".uvl",), _OPENING, _translate)
