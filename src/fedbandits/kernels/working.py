"""`workspace.py` under the names that a rule written for version 1.0.0 uses."""

from fedbandits.kernels.workspace import View, bracket, score
from fedbandits.kernels.workspace import Workspace as Work

__all__ = ["View", "Work", "bracket", "score"]
