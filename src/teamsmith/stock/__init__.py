"""Ready algorithms, which a model names as "stock:Name". They use only the names that users' code can.

To add one, write its class in a module here and list it below. Its annotated attributes are its settings. No hash
reads this source, so raise the results version when one of them comes to behave differently.
"""

from teamsmith.algorithm import Algorithm
from teamsmith.algorithm.settings import declared_settings
from teamsmith.stock.dispatchers import Assignment, FirstCome, Nearest
from teamsmith.stock.idle import Idle
from teamsmith.stock.patrol import Patrol
from teamsmith.stock.survey import Survey
from teamsmith.stock.tour import Tour

PREFIX = "stock:"
STOCK: dict[str, type[Algorithm]] = {
    PREFIX + each.__name__: each for each in (Idle, Tour, FirstCome, Nearest, Assignment, Patrol, Survey)
}


def settings_of(code: str) -> list[str]:
    return sorted(declared_settings(STOCK[code], Algorithm))
