"""Writes ATLAS's simulator variables and behaviours."""

from teamsmith.dsl.importers.contract import Line
from teamsmith.dsl.importers.naming import Names
from teamsmith.dsl.importers.xmi_document import Node, shown
from teamsmith.dsl.importers.xmi_notes import Notes
from teamsmith.dsl.importers.xmi_text import block, quoted

_TAGS = ("GENERIC", "VELOCITY", "POSITION", "SET_VELOCITY", "TIME")


def signal_lines(mission: Node, names: Names, notes: Notes) -> list[Line]:
    behaviours = mission.children("behaviours")
    inline = [node for behaviour in behaviours for node in behaviour.children("bvars")]
    variables, lines = {}, []
    for node in (*mission.children("simVariables"), *inline):
        variables[node] = names.fresh(node.text("varName")[:60] or "signal")  # `topic` keeps the name as it was
        lines += block(f"variable {variables[node]}", node, _settings(node, notes))
    for node in behaviours:
        used = [*node.targets("bvars", "simVariables", "bvars"), *node.children("bvars")]
        known = dict.fromkeys(variables[each] for each in used if each in variables)
        settings = [f"uses {', '.join(known)}"] if known else []
        kind = node.text("className")
        settings += [f"type {quoted(kind, node, notes)}"] if kind else []
        lines += block(f"behaviour {names.fresh(kind[:60] or 'conduct')}", node, settings)
    return lines


def _settings(node: Node, notes: Notes) -> list[str]:
    tag = node.text("tag").strip() or _TAGS[0]
    if tag not in _TAGS:
        notes.omit(node, f"the unknown tag '{shown(tag)}' is left out")
    per_robot = node.flag("isVehicleSpecific")
    if tag in ("VELOCITY", "POSITION", "SET_VELOCITY") and not per_robot:
        per_robot = True
        notes.assume(node, "each robot has its own copy of a position or velocity variable")
    settings = ([f"tag {tag.lower()}"] if tag in _TAGS[1:] else []) + (["per_robot"] if per_robot else [])
    settings += ["to_algorithm"] if node.flag("propagateToCI") else []
    texts = {"topic": node.text("varName"), "type": node.text("simType")}
    return settings + [f"{word} {quoted(text, node, notes)}" for word, text in texts.items() if text]
