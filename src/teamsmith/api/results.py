"""The public result types."""

from teamsmith.explorer.agreement import Comparison, Confirmation
from teamsmith.explorer.judging import Margin
from teamsmith.explorer.ranking import RankedDesign, Ranking
from teamsmith.model.design import Design
from teamsmith.model.run import Run
from teamsmith.model.units import format_quantity

__all__ = ["Comparison", "Confirmation", "Design", "Margin", "RankedDesign", "Ranking", "Run", "format_quantity"]
