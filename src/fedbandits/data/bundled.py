"""The small classification tables that come with scikit-learn, which need no download."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn import datasets

from fedbandits.data.records import Decisions, Events
from fedbandits.data.table import read_shape

_CREDITS = {
    "digits": "Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak (1998)",
    "wine": "Wine, by Aeberhard and Forina (1992)",
    "iris": "Iris, by Fisher (1936)",
    "breast_cancer": "Breast Cancer Wisconsin, by Wolberg, Street and Mangasarian (1995)",
}


def read_bundled(name: str, options: Mapping[str, Any]) -> Events | Decisions:
    """Read one of scikit-learn's tables as labelled rows, and credit its authors."""
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    record = read_shape("labels", frame, {**options, "label": "target"})
    credit = f"\nThe data is {_CREDITS[name]}, from the UCI repository by way of scikit-learn."
    return replace(record, description=record.description.replace("DataFrame", name, 1) + credit)
