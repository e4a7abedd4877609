"""The public errors. Importing them loads nothing heavy."""

from teamsmith.model.errors import Diagnostic, InputError, ModelError, TeamsmithError, counted, whole_in_json
from teamsmith.model.secrets import masked

__all__ = ["Diagnostic", "InputError", "ModelError", "TeamsmithError", "counted", "masked", "whole_in_json"]
