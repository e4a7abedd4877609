"""What a building file of Open-RMF's traffic-editor holds."""

# ruff: noqa: RUF012 - pydantic copies defaults

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from teamsmith.dsl.readers.buildings.records import Coordinate, Many, Record, phrases_by_key

_KEYS_BY_PHRASE = {
    "drawings and textures": "drawing layers features constraints correspondence_points alpha texture_name "
    "texture_height texture_width texture_scale",
    "floor outlines": "floors",
    "floor holes": "holes",
    "human lanes": "human_lanes",
    "lanes' orientations": "orientation",
    "mutex groups": "mutex",
    "docking manoeuvres": "dock_name undock_name",
    "robots to spawn": "spawn_robot_type spawn_robot_name",
    "dispensers and ingestors": "pickup_dispenser dropoff_ingestor workcell_name",
    "holding and passthrough points": "is_holding_point is_passthrough_point",
    "cleaning zones": "is_cleaning_zone",
    "merge radii": "merge_radius",
    "goals for crowds": "human_goal_set_name",
    "mock lift rides": "demo_mock_floor_name demo_mock_lift_name",
    "doors' types and swings": "type motion_axis motion_degrees motion_direction right_left_ratio",
    "lifts' door positions": "doors",
    "parameters": "parameters",
    "": "name building_name map_version graphs x_meters y_meters flattened_x_offset flattened_y_offset",
}


class _Record(Record):
    unused: ClassVar[Mapping[str, str]] = phrases_by_key(_KEYS_BY_PHRASE)

    @classmethod
    def entries_of(cls, written: Any) -> Any:
        """An empty section may be written as {}, as [] or as nothing."""
        if isinstance(written, dict):
            return {key: value for key, value in written.items() if value not in ({}, [])}
        return written or {}


class _Row(_Record):
    """Written as a list: its columns, and then perhaps parameters, each as [type, value]."""

    columns: ClassVar[tuple[str, ...]]

    @classmethod
    def entries_of(cls, written: Any) -> dict[str, object]:
        match written[len(cls.columns) :] if isinstance(written, list) else None:
            case [] | [None] | [[]]:
                parameters: dict[str, Any] = {}
            case [dict(parameters)]:
                pass
            case _:
                raise ValueError(f"should be written as [{', '.join(cls.columns)}, {{parameters}}]")
        for key, typed in parameters.items():
            if not isinstance(typed, list) or len(typed) != 2:
                raise ValueError(f"should give {key:.60} as [type, value]")
        return {key: value for key, (_, value) in parameters.items()} | dict(zip(cls.columns, written, strict=False))


class Fiducial(_Row):
    columns = ("x", "y", "name")
    x: Coordinate
    y: Coordinate
    name: str = ""


class Vertex(_Row):
    columns = ("x", "y", "z", "name")
    x: Coordinate
    y: Coordinate
    z: float = 0.0
    name: str = ""
    is_charger: bool = False
    is_parking_spot: bool = False
    lift_cabin: str = ""


class Edge(_Row):
    columns = ("start", "end")
    start: int
    end: int


class Measurement(Edge):
    distance: Coordinate = 0.0


class Lane(Edge):
    bidirectional: bool = False
    graph_idx: int = 0
    speed_limit: float = 0.0


class Door(Edge):
    name: str = ""
    plugin: str = "normal"


class Level(_Record):
    elevation: Annotated[float, Field(ge=-1e4, le=1e4)] = 0.0
    vertices: Many[Vertex] = []
    fiducials: Many[Fiducial] = []
    measurements: Many[Measurement] = []
    walls: Many[Edge] = []
    lanes: Many[Lane] = []
    doors: Many[Door] = []
    models: Many[object] = []


class Lift(_Record):
    x: Coordinate
    y: Coordinate
    yaw: float = 0.0
    width: Annotated[Coordinate, Field(ge=0)]
    depth: Annotated[Coordinate, Field(ge=0)]
    level_doors: dict[str, object] = {}
    reference_floor_name: str = ""
    initial_floor_name: str = ""
    lowest_floor: str = ""
    highest_floor: str = ""
    plugins: bool = True


class BuildingMap(_Record):
    coordinate_system: str = "reference_image"
    reference_level_name: str = ""
    levels: dict[str, Level]
    lifts: dict[str, Lift] = {}
    crowd_sim: dict[str, object] = {}
