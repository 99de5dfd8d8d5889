"""What a step hands back to the workflow."""

from collections.abc import Sequence
from typing import NamedTuple


class StepResult(NamedTuple):
    notices: Sequence[str] = ()  # messages for the user, each of which is shown once
    files: Sequence[str] = ()  # read or written, beyond the rule's inputs and outputs
    is_final: bool = True  # if False, the job gets no receipt, and runs again next time
