"""What a file in the VDMA's Layout Interchange Format (LIF) 1.0 holds."""

# ruff: noqa: RUF012 - pydantic copies defaults

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from teamsmith.dsl.readers.buildings.records import Coordinate, Many, Number, Record, phrases_by_key

_Id = Annotated[str, Field(min_length=1)]


class _Record(Record):
    model_config = ConfigDict(alias_generator=to_camel)
    unused: ClassVar[Mapping[str, str]] = phrases_by_key(
        {
            "vehicles' orientations": "theta vehicleOrientation orientationType",
            "limits on rotation": "rotationAllowed rotationAtStartNodeAllowed rotationAtEndNodeAllowed "
            "maxRotationSpeed",
            "limits on height": "minHeight maxHeight",
            "load restrictions": "loadRestriction",
            "limits on re-entry": "reentryAllowed",
            "stations' own positions and heights": "stationPosition stationHeight",
            "": "$schema projectIdentification creator exportTimestamp layoutId layoutName layoutVersion "
            "layoutDescription nodeName nodeDescription mapId edgeName edgeDescription stationName stationDescription "
            "actionDescription requirementType blockingType actionParameters",
        }
    )
    usual: ClassVar[Mapping[str, object]] = {
        "orientationType": "TANGENTIAL",
        "vehicleOrientation": 0,
        "rotationAllowed": True,
        "rotationAtStartNodeAllowed": "BOTH",
        "rotationAtEndNodeAllowed": "BOTH",
        "minHeight": 0,
        "loadRestriction": {"unloaded": True, "loaded": True},
        "reentryAllowed": True,
    }


class Position(_Record):
    x: Coordinate
    y: Coordinate


class ControlPoint(Position):
    weight: Number = 1.0


class Trajectory(_Record):
    degree: int | None = None
    knot_vector: Many[Number] = []
    control_points: Many[ControlPoint] = []


class Action(_Record):
    action_type: str = ""


class NodeUse(_Record):
    vehicle_type_id: _Id
    actions: Many[Action] = []


class EdgeUse(NodeUse):
    max_speed: Annotated[Number, Field(ge=0)] | None = None
    trajectory: Trajectory | None = None


class Node(_Record):
    node_id: _Id
    node_position: Position
    uses: Many[NodeUse] = Field([], alias="vehicleTypeNodeProperties")


class Edge(_Record):
    edge_id: _Id
    start_node_id: _Id
    end_node_id: _Id
    uses: Many[EdgeUse] = Field([], alias="vehicleTypeEdgeProperties")


class Station(_Record):
    station_id: _Id
    interaction_node_ids: Annotated[Many[_Id], Field(min_length=1)]


class Layout(_Record):
    layout_level_id: str = ""
    nodes: Many[Node] = []
    edges: Many[Edge] = []
    stations: Many[Station] = []


class MetaInformation(_Record):
    lif_version: str = "1.0.0"


class Facility(_Record):
    meta_information: MetaInformation | None = None
    layouts: Annotated[Many[Layout], Field(min_length=1)]
