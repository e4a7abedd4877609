"""For goal actions, metrics, layouts and search strategies of your own."""

from teamsmith.algorithm.layout import Layout
from teamsmith.explorer.score import Score
from teamsmith.explorer.strategies.contract import Candidates, SearchOptions, Strategy
from teamsmith.goals.custom import GoalAction
from teamsmith.goals.outcome import Outcome
from teamsmith.model.track import Track

__all__ = ["Candidates", "GoalAction", "Layout", "Outcome", "Score", "SearchOptions", "Strategy", "Track"]
