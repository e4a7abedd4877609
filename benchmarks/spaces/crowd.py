from teamsmith.algorithm import Algorithm, Point, Shape


class Roam(Algorithm):
    """Each in a square of 60 m about its home, so that legs are as long in a large team as in a small one."""

    def on_start(self) -> None:
        west, south, east, north = self.regions["floor"].bounds
        for robot in self.robots:
            x, y = robot.home
            corners = Point(max(west, x - 30), max(south, y - 30)), Point(min(east, x + 30), min(north, y + 30))
            robot.roam(Shape.rectangle(*corners))
