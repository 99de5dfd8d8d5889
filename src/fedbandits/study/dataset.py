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

    table: str | None = Field(
        default=None,
        description="The path of a table. It is read as events, unless `label`, `rewards` or "
        "`logged` is given.",
    )
    label: Header | None = Field(
        default=None, description="For labelled rows: the column that holds the class."
    )
    rewards: list[Header] | None = Field(
        default=None,
        description="Instead of `label`: a list of columns, one with the rewards of each arm.",
    )
    logged: bool = Field(default=False, description="Whether the table is the log of a policy.")
    sklearn: Literal["digits", "wine", "iris", "breast_cancer"] | None = Field(
        default=None,
        description="Instead of `table`: scikit-learn's `digits`, `wine`, `iris` or "
        "`breast_cancer`, as labelled rows.",
    )
    columns: dict[Role, Header] | None = Field(
        default=None,
        description="Your own headers for the columns' roles, as in `{client: shop, reward: "
        "spend}`.",
    )
    features: list[Header] | None = Field(
        default=None,
        description="A list of the feature columns. By default they are all that have no role.",
    )
    ignore: list[Header] | None = Field(default=None, description="A list of columns to leave out.")
    categories: list[Header] | None = Field(
        default=None,
        description="For labelled rows and logs: a list of feature columns to read as categories, "
        "even if they look like numbers.",
    )
    header: bool | None = Field(
        default=None,
        description="For text files. If false, the columns are called `1`, `2` and so on. If "
        "true, the first row is the header, whatever it looks like.",
    )
    missing: Literal["mean", "drop", "refuse"] | None = Field(
        default=None,
        description="For labelled rows and logs: what to do with a gap in a numeric feature. It "
        "is `mean` (the default), `drop` or `refuse`.",
    )
    min_propensity: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="For logs: rows with a lower propensity always count when their arm is "
        "picked. This gives more rows, and some bias.",
    )
    components: int | None = Field(
        default=None,
        description="For labelled rows and logs: reduce the features to this many, by PCA.",
    )
    reward_unit: float | None = Field(
        default=None,
        description="What the learner's rewards are divided by, unless they are classes. By "
        "default it is chosen from the largest reward.",
    )
    scale_columns: bool | None = Field(
        default=None,
        description="For event tables: whether each feature is scaled by its own size. By default "
        "it is if their sizes differ widely.",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where the values do not prove it."
    )
    time_format: str | None = Field(
        default=None,
        description="The form of the column `time`, as for `strptime`: `%d/%m/%Y %H:%M`, say.",
    )
    clients: int | None = Field(
        default=None,
        ge=1,
        description="The number of clients for this data, unless the experiment or the study's "
        "`defaults` sets it.",
    )
    skew: float | None = Field(
        default=None,
        ge=1e-3,
        description="The `skew` for this data, unless the experiment or the study's `defaults` "
        "sets it.",
    )
    movielens: Name | None = Field(
        default=None,
        description="Instead of `table`: a MovieLens release, such as `ml-latest-small`.",
    )
    path: str | None = Field(
        default=None,
        description="For MovieLens: a local folder or zip of that release. By default it is "
        "downloaded.",
    )
    url: str | None = Field(
        default=None, description="For MovieLens: where to download it, instead of from GroupLens."
    )
    md5: str | None = Field(
        default=None, description="For MovieLens: the checksum that the download must have."
    )
    dim: int = Field(
        default=25, ge=1, le=1000, description="For MovieLens: the length of a film's features."
    )
    min_ratings: int = Field(
        default=500,
        ge=0,
        description="For MovieLens: the clients are the users with more ratings than this.",
    )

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
