"""Bring an event table's features to like sizes, and into the unit ball."""

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

# Unit vectors stored as float32 are not worth rescaling.
ROUNDING = 1e-6
# Columns whose sizes differ by more than this factor are scaled one by one.
MAX_SIZE_RATIO = 30


def scale_features(
    sheet: Sheet,
    features: NDArray[np.float64],
    peaks: NDArray[np.float64],
    columns: list[Column],
    by_column: bool | None,
) -> None:
    """Scale the features in place, so that no row's norm is above 1.

    `peaks` has each column's largest absolute value. With `by_column`, each column is first divided
    by its peak; if that is None, this is done only when the peaks differ widely. Either step keeps
    a linear reward linear.
    """
    high = int(peaks.argmax())
    low = int(np.where(peaks > 0, peaks, np.inf).argmin())
    header = quoted(columns[high].header)
    if by_column is None:
        by_column = float(peaks[high]) > MAX_SIZE_RATIO * float(peaks[low])
    if by_column:
        features /= np.where(peaks > 0, peaks, 1)
        sheet.notes.append(
            f"Scaled each feature by its own largest size, from {peaks[low]:.4g} in "
            f"{quoted(columns[low].header)} to {peaks[high]:.4g} in {header}. "
            "The `scale_columns` option turns this off."
        )
    largest = np.sqrt(np.einsum("ij,ij->i", features, features).max())
    if np.isinf(largest):
        raise InputError(
            f"{sheet.label}, column {header}: reaches {peaks[high]:.6g}, too large to square."
        )
    if largest > 1 + ROUNDING:
        features /= largest
        sheet.notes.append(
            f"Scaled all features by one factor, 1/{largest:.7g}, so that the largest norm is 1."
            + ("" if by_column else f" The largest values were in {header}.")
        )
