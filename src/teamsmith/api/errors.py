"""The public errors. Importing them loads nothing heavy."""

from teamsmith.model.secrets import masked
from teamsmith.support.errors import Diagnostic, InputError, ModelError, TeamsmithError, counted, whole_in_json

__all__ = ["Diagnostic", "InputError", "ModelError", "TeamsmithError", "counted", "masked", "whole_in_json"]
