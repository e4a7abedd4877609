from teamsmith.algorithm import Algorithm

CORNERS = ((40, 0), (40, 40), (0, 40), (0, 0))


class Laps(Algorithm):
    def on_start(self) -> None:
        for robot in self.robots:
            robot.follow([(robot.home.x + east, robot.home.y + north) for east, north in CORNERS], repeat=True)


class UnevenLaps(Algorithm):
    busy: int

    def on_start(self) -> None:
        for number, robot in enumerate(self.robots[: self.busy]):
            (x, y), share = robot.home, 0.75 + number / 400
            robot.follow([(x + share * east, y + share * north) for east, north in CORNERS], repeat=True)
