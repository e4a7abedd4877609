"""Reads a building file in the format that its ending names."""

from pathlib import Path

from teamsmith.dsl.readers.buildings.plan import Building, BuildingError, lay_out
from teamsmith.dsl.syntax.source import read_source
from teamsmith.support.errors import InputError


def read_building(path: Path, graph: str | None = None) -> Building:
    """`graph` keeps only the lanes of one graph_idx (Open-RMF) or vehicleTypeId (LIF)."""
    # Imported here, so that models without a building do not wait for YAML and shapely.
    from teamsmith.dsl.readers.buildings.documents import from_json, from_yaml
    from teamsmith.dsl.readers.buildings.lif import draft_of_lif
    from teamsmith.dsl.readers.buildings.rmf import draft_of_rmf

    try:
        if path.suffix.lower() in (".yaml", ".yml"):
            return lay_out(draft_of_rmf(from_yaml(read_source(path).text), graph))
        if path.suffix.lower() in (".json", ".lif"):
            return lay_out(draft_of_lif(from_json(read_source(path).text), graph))
        raise BuildingError(
            "a building is a file of Open-RMF's traffic-editor (.yaml or .yml) or a VDMA LIF layout (.json or .lif)"
        )
    except BuildingError as error:
        raise InputError(f"{path}: {error}") from None
