from teamsmith.algorithm import Algorithm


class InTurn(Algorithm):
    most: int

    def on_start(self) -> None:
        for number, site in enumerate(self.sites[: self.most]):
            self.robots[number % len(self.robots)].visit(site)
