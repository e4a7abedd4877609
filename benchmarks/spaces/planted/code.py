import random

from teamsmith.algorithm import Algorithm


class Idle(Algorithm):
    pass


def noise(outcome, *choices):
    """The same for a design every time, and unrelated to that of any other."""
    return random.Random(repr(choices)).gauss(0, 1)
