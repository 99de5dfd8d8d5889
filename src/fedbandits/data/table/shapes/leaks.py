"""Find features that only repeat the answer that the learner is meant to find."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.table.columns.feature_kinds import FEW
from fedbandits.data.table.columns.features import FeatureReader
from fedbandits.data.wording import listed

# A feature that differs from its usual value in fewer rows could match a rare class by chance.
_LEAST_UNUSUAL_ROWS = 5
# Nearly every feature is cleared by this many rows.
_FIRST_ROWS = 1000


def leak_warnings(features: FeatureReader, answers: NDArray[np.int64], name: str) -> list[str]:
    """A warning of any features whose values follow from the answer alone, as its copies' do.

    `answers` numbers each row's class or reward from 0, and `name` is the word for it.
    """
    if len(answers) < FEW:
        return []
    example_rows = np.zeros(answers.max() + 1, np.int64)
    example_rows[answers] = np.arange(len(answers))

    def is_leak(values: NDArray[Any]) -> bool:
        """Whether a feature's values follow from the class or reward alone, and so give it away.

        `example_rows` has one row for each answer. A feature that hardly varies does not count.
        """
        by_answer = values[example_rows]
        for rows in (slice(_FIRST_ROWS), slice(None)):
            if (values[rows] != by_answer[answers[rows]]).any():
                return False
        _, counts = np.unique(values, return_counts=True)
        return bool(len(values) - counts.max() >= _LEAST_UNUSUAL_ROWS)

    headers = [feature.header for feature in features.numbers if is_leak(feature.values)]
    headers += [feature.header for feature in features.texts if is_leak(feature.codes)]
    if not headers:
        return []
    return [
        f"Warning: the {name} alone decides the values of {listed(list(dict.fromkeys(headers)))}, "
        "so the learner may be reading the answer. If such a column is not known before the "
        "decision, leave it out with the `ignore` option (--ignore)."
    ]
