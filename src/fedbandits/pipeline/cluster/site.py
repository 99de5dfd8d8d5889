"""What the user's flags and profile say about jobs, and what the cluster's partitions allow."""

from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.iocontainers import InputFiles, Wildcards
from snakemake.settings.types import ResourceSettings

from fedbandits.pipeline import snakemake_internals
from fedbandits.pipeline.cluster import slurm

_SUMMED_OVER_A_PACK = ("runtime", "mem_mb")
_limits_of = cache(slurm.limits_of)


def parse_flags(words: Sequence[str]) -> Namespace:
    """Snakemake's reading of a command line, together with any profile that it names."""
    from snakemake.cli import get_argument_parser  # it loads pandas, which planning never needs

    # Parse twice: first to find the profiles, and then with their values as the defaults.
    profiles = get_argument_parser().parse_known_args(words)[0].profile or []
    parser = get_argument_parser([profile for profile in profiles if profile != "none"])
    flags: Namespace = parser.parse_known_args(words)[0]
    return flags


class Site:
    """The resources that the user has set, and the limits on them.

    `rule_name` gives a rule's name in the workflow, which differs in a module with renamed rules.
    """

    def __init__(self, settings: Any, rule_name: Callable[[str], str] = str) -> None:
        """Read the default and per-rule resources that the user gave, from Snakemake's `settings`.

        `rule_name` maps a rule of ours to its name in the workflow, since a module may rename it.
        """
        self.defaults, self.by_rule = snakemake_internals.resources_given(settings)
        self.rule_name = rule_name
        self.executor = "local"
        self.knows_partition = False  # whether a job's partition can be told before it is submitted

    @classmethod
    def from_flags(cls, words: Sequence[str]) -> "Site":
        """The executor and resources that Snakemake would use with this command line."""
        flags = parse_flags(words)
        site = cls(_settings_of(flags))
        site.apply_flags(flags)
        return site

    def apply_flags(self, flags: Namespace) -> None:
        """Take the executor from the parsed command line, and fill in the resources.

        The profile's resources are added back. What the user set for the rule `simulate` also goes
        to `pack`, which runs many simulations as one job, except for time and memory.
        """
        self.executor = flags.executor or "local"
        if self.executor == "slurm":
            # Given a file of partitions, Snakemake picks one for each job only as it submits it.
            self.knows_partition = not isinstance(flags.slurm_partition_config, str | Path)
        self._restore_profile(flags.profile or [])
        for name, resource in self._set_for("simulate").items():
            if name not in _SUMMED_OVER_A_PACK:
                snakemake_internals.set_default(
                    self.by_rule, self.rule_name("pack"), name, resource
                )

    def _restore_profile(self, profiles: Sequence[str]) -> None:
        """Add back the profile's resources, all of which Snakemake drops if a flag gives any."""
        of_profile = parse_flags([f"--profile={profile}" for profile in profiles])
        defaults, by_rule = snakemake_internals.resources_given(_settings_of(of_profile))
        for name, resource in defaults.items():
            self.defaults.setdefault(name, resource)
        for rule, resources in by_rule.items():
            for name, resource in resources.items():
                snakemake_internals.set_default(self.by_rule, rule, name, resource)

    def _set_for(self, rule: str) -> Mapping[str, Any]:
        """What `--set-resources` gives this rule of ours."""
        resources: Mapping[str, Any] = self.by_rule.get(self.rule_name(rule), {})
        return resources

    def set_for_simulation(self, name: str, wildcards: dict[str, str], attempt: int) -> int | None:
        """The value of `--set-resources simulate:NAME` for the job with these wildcards, if any."""
        resources = self._set_for("simulate")
        return int(_value(resources[name], wildcards, attempt)) if name in resources else None

    def limits(self, rule: str) -> slurm.Limits:
        """The most time and memory that SLURM allows a job of this rule, in its partition.

        There is no limit off SLURM, or if the partition is not known before the job is submitted.
        """
        if self.executor != "slurm":
            return slurm.Limits()
        resources = {**self.defaults, **self.by_rule.get(rule, {})}
        if "slurm_partition" in resources:
            return _limits_of(tuple(str(_value(resources["slurm_partition"], {}, 1)).split(",")))
        return _limits_of(()) if self.knows_partition else slurm.Limits()


def _settings_of(flags: Namespace) -> ResourceSettings:
    """Snakemake's resource settings, from parsed `--default-resources` and `--set-resources`."""
    return ResourceSettings(
        default_resources=flags.default_resources, overwrite_resources=flags.set_resources
    )


def _value(resource: Any, wildcards: dict[str, str], attempt: int) -> Any:
    """The value of a resource, which the user may have given as an expression."""
    # An expression may use a job's properties, so give it those of a job with no input files.
    job = {"input": InputFiles(), "attempt": attempt, "threads": 1}
    return resource.evaluate(
        Wildcards(fromdict=wildcards), **job, rulename="", async_run=None
    ).value
