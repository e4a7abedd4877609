"""The result types and their wording, for the command line."""

from teamsmith.explorer import wording
from teamsmith.explorer.agreement import Confirmation
from teamsmith.explorer.assessment import NEVER, Assessment, Margin
from teamsmith.explorer.ranking import RankedDesign, Ranking
from teamsmith.model.describing import as_settings, describe, members, with_doubt
from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.model.units import format_quantity

__all__ = [
    "NEVER",
    "Assessment",
    "Confirmation",
    "Design",
    "Margin",
    "RankedDesign",
    "Ranking",
    "Run",
    "as_settings",
    "describe",
    "format_quantity",
    "members",
    "with_doubt",
    "wording",
]
