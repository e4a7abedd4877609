"""What a geographic file holds, and how a name or a pattern chooses from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

Position = tuple[float, float]  # longitude and latitude, in degrees
Ring = list[Position]

EXPORT = "Export it with the CRS EPSG:4326 (WGS 84)."


@dataclass(eq=False)
class Feature:
    name: str
    number: int  # in its file, from 1
    folders: tuple[str, ...] = ()
    polygons: list[list[Ring]] = field(default_factory=list)  # each is its outline, and then its holes
    points: list[Position] = field(default_factory=list)
    has_open_path: bool = False

    @property
    def title(self) -> str:
        return f"the feature {self.name[:60]!r}" if self.name else f"feature number {self.number}"

    @property
    def description(self) -> str:
        kinds = {"a polygon": self.polygons, "a point": self.points, "a path that is not closed": self.has_open_path}
        return next((kind for kind, is_there in kinds.items() if is_there), "without any geometry")

    def add_path(self, path: Ring) -> None:
        if len(path) > 3 and path[0] == path[-1]:
            self.polygons.append([path])
        else:
            self.has_open_path = True


@dataclass(eq=False)
class Drawing:
    features: Sequence[Feature]

    @cached_property
    def by_name(self) -> dict[str, list[Feature]]:
        found = defaultdict(list)
        for feature in (each for each in self.features if each.name):
            found[feature.name].append(feature)
        return dict(found)

    @cached_property
    def by_folder(self) -> dict[str, list[Feature]]:
        found = defaultdict(list)
        for feature in self.features:
            for folder in dict.fromkeys(filter(None, feature.folders)):
                found[folder].append(feature)
        return dict(found)

    def matching(self, pattern: str) -> list[Feature]:
        if exact := self.by_name.get(pattern) or self.by_folder.get(pattern):
            return exact
        # The folder that holds everything is named after the file, so a pattern would match it by accident.
        folders = (each for each in self.by_folder.items() if len(each[1]) < len(self.features))
        matches = (own for name, own in (*self.by_name.items(), *folders) if fnmatchcase(name, pattern))
        return list(dict.fromkeys(feature for own in matches for feature in own))


def tidied(name: str) -> str:
    return " ".join(name.split())
