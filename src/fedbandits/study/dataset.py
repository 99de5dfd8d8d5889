"""The keys of a data set in a study file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from fedbandits.study.schema_types import Name, Strict

Role = Literal["event", "client", "reward", "arm", "time", "mean", "cost", "noise", "propensity"]
_OF_MOVIELENS = {"movielens", "path", "url", "md5", "dim", "min_ratings"}
# YAML reads the name of a column as a number in `label: -1` and `ignore: [1, 2]`.
Header = Annotated[
    str,
    BeforeValidator(
        lambda name: str(name) if type(name) is int else name, json_schema_input_type=str | int
    ),
]


class Dataset(Strict):
    """A table of events, labelled rows or logged decisions; or a MovieLens release."""

    table: str | None = Field(default=None, description="The path of a table.")
    label: Header | None = Field(
        default=None, description="For labelled rows: their class's column."
    )
    rewards: list[Header] | None = Field(
        default=None, description="Instead of a label: a column of rewards for each arm."
    )
    logged: bool = Field(default=False, description="Whether the table is the log of a policy.")
    sklearn: Literal["digits", "wine", "iris", "breast_cancer"] | None = Field(
        default=None, description="Instead of a table: labelled rows that come with scikit-learn."
    )
    columns: dict[Role, Header] | None = Field(
        default=None, description="The table's own header for a role."
    )
    features: list[Header] | None = Field(
        default=None, description="By default, all other columns."
    )
    ignore: list[Header] | None = Field(default=None, description="Columns to leave out.")
    categories: list[Header] | None = Field(
        default=None, description="Features that are categories, even if they look like numbers."
    )
    header: bool | None = Field(default=None, description="If false, columns are called 1, 2, ...")
    missing: Literal["mean", "drop", "refuse"] | None = Field(
        default=None, description="What to do with gaps in numeric features; by default, mean."
    )
    min_propensity: float | None = Field(
        default=None, gt=0, le=1, description="A log's rows below this always count."
    )
    components: int | None = Field(default=None, description="Reduce the features by PCA.")
    reward_unit: float | None = Field(default=None, description="Divides what the learner sees.")
    scale_columns: bool | None = Field(default=None, description="Scale each feature by its own.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    time_format: str | None = Field(default=None, description="As for strptime.")
    clients: int | None = Field(default=None, ge=1, description="The default of that key.")
    skew: float | None = Field(default=None, ge=1e-3, description="The default of that key.")
    movielens: Name | None = Field(default=None, description="A release, such as ml-latest-small.")
    path: str | None = Field(default=None, description="A local folder or zip of that release.")
    url: str | None = Field(default=None, description="Download from here, not from GroupLens.")
    md5: str | None = Field(default=None, description="The checksum that the download must have.")
    dim: int = Field(default=25, ge=1, le=1000, description="The length of a film's features.")
    min_ratings: int = Field(default=500, ge=0, description="Clients have more ratings than this.")

    @model_validator(mode="after")
    def _is_one_kind(self) -> "Dataset":
        """Refuse keys that belong to different kinds of data set."""
        if [self.table, self.movielens, self.sklearn].count(None) != 2:
            raise ValueError("should give either table or movielens, or else sklearn")
        if self.logged and self.label:
            raise ValueError("should give label or logged, not both")
        if self.rewards is not None and (self.logged or self.label or self.sklearn):
            raise ValueError("should not give rewards with label, logged or sklearn")
        given = self.model_fields_set
        misplaced = given - _OF_MOVIELENS if self.movielens else given & _OF_MOVIELENS
        if misplaced:
            raise ValueError(
                f"should not have {min(misplaced)}, a key of the other kind of data set"
            )
        return self
