"""What the models of a study file share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

# Names become folders and Snakemake wildcards, so they are kept plain.
Name = Annotated[str, Field(pattern=NAME_PATTERN)]


class Strict(BaseModel):
    """A model that refuses unknown keys, and cannot be changed."""

    model_config = ConfigDict(extra="forbid", frozen=True)
