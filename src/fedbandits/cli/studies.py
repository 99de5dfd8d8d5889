"""The commands that work on a whole study."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fedbandits import bundle
from fedbandits.cli.papers import warn_if_behind
from fedbandits.cli.repeated import one_value
from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.estimate import estimate
from fedbandits.pipeline.freezing import freeze
from fedbandits.pipeline.lock import hold_folder, require_posix
from fedbandits.registry.budgets import TYPICAL_STEPS
from fedbandits.study.load import changes_in, parse_yaml
from fedbandits.study.plan import Plan
from fedbandits.study.schema import DEFAULT_STUDY, Study
from fedbandits.study.tuning import planned_values
from fedbandits.study.variation import variation

ConfigFile = Annotated[
    Path | None,
    Option(help="A study file, or a packaged one: quick, field, digits and so on."),
]
Words = Annotated[list[str] | None, Argument(metavar="[STUDY]", help="As --configfile.")]
Changes = Annotated[list[str] | None, Option(help="KEY=VALUE, to replace a key of the study.")]
Profile = Annotated[Path | None, Option(help="A Snakemake profile, such as slurm.")]
Experiments = Annotated[
    list[str] | None, Option("--experiment", help="Run only this experiment. Repeat it.")
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        help="KEY=VALUE, to replace a simulation key everywhere in the experiments. Repeat it.",
    ),
]
Name = Annotated[
    str | None,
    Option(help="Results go to results/NAME/; with --experiment or --set, one is made up."),
]


def _plan(file: Path | None, config: list[str] | None, words: list[str]) -> Plan:
    """Plan the study that the command line names, with the changes of --config.

    `words` are the positional arguments: a study file, or more KEY=VALUE after a --config.
    """
    more_changes = [word for word in words if config and "=" in word]
    files = [file] if file else []
    files += [Path(word) for word in words if word not in more_changes]
    if len(files) > 1:
        raise InputError(f"give one study file, not {' and '.join(map(str, files))}")
    given = files[0] if files else Path(f"config/{DEFAULT_STUDY}.yaml")
    path = bundle.local_or_bundled(given, "config", ".yaml")
    changes = one_value("--config", [*(config or []), *more_changes])
    return Plan.from_files([path], changes_in([f"{key}={text}" for key, text in changes.items()]))


def _varied(
    planned: Plan, experiments: list[str] | None, settings: list[str] | None, name: str | None
) -> Plan:
    """The study narrowed to --experiment, with the values of --set, and renamed by --name."""
    texts = one_value("--set", settings)
    values = {key: parse_yaml(text, f"--set {key}") for key, text in texts.items()}
    return variation(planned, experiments or [], values, name)


def _split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    """The positional arguments before `--`, and those after it. Typer has joined the two."""
    after = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return words[: len(words) - len(after)], after


def _profile_flags(profile: Path | None) -> list[str]:
    """Snakemake's flags for a profile, which may be the name of a packaged one."""
    return ["--profile", str(bundle.local_or_bundled(profile, "profiles"))] if profile else []


def reproduce(
    words: Words = None,
    cores: Annotated[int | None, Option("--cores", "-c", min=1, help="By default, all.")] = None,
    configfile: ConfigFile = None,
    config: Changes = None,
    experiments: Experiments = None,
    settings: Settings = None,
    name: Name = None,
    profile: Profile = None,
    verbose: Annotated[bool, Option("--verbose", help="Show Snakemake's own output.")] = False,
) -> None:
    """Run a study in the current folder, by default the paper's.

    Arguments after -- go to Snakemake.
    """
    require_posix()
    from fedbandits.pipeline.reproduce import reproduce as run_workflow

    before_dashes, after_dashes = _split_at_dashes(words or [])
    planned = _varied(_plan(configfile, config, before_dashes), experiments, settings, name)
    flags = _profile_flags(profile)
    if cores is not None or profile is None:
        flags += ["--cores", str(cores or "all")]
    run_workflow(freeze(planned), flags, after_dashes, verbose)


def plan(
    words: Words = None,
    configfile: ConfigFile = None,
    config: Changes = None,
    experiments: Experiments = None,
    settings: Settings = None,
    name: Name = None,
    profile: Profile = None,
    cells: Annotated[bool, Option("--cells", help="Also list every cell.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check a study file, and estimate what it will cost.

    With --profile, also count a cluster's jobs. Arguments after -- are then Snakemake's.
    """
    before_dashes, after_dashes = _split_at_dashes(words or []) if profile else (words or [], [])
    planned = _varied(_plan(configfile, config, before_dashes), experiments, settings, name)
    costs = estimate(planned, [*after_dashes, *_profile_flags(profile)])
    for warning in planned.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(costs))
        return
    for cell in planned.cells.values() if cells else []:
        print(cell.id, *(f"{key}={value}" for key, value in planned_values(cell).items()))
    print(f"{'experiment':<28}{'cells':>8}{'seeds':>8}{'CPU hours':>12}")
    for row in costs["experiments"]:
        print(f"{row['name']:<28}{row['cells']:>8,}{row['seeds']:>8,}{row['cpu_hours']:>12.3f}")
    print(
        f"\n{costs['cells']:,} distinct cells, {costs['runs']:,} runs, {costs['jobs']:,} "
        f"simulation jobs ({costs['jobs_left']:,} still to run)\n"
        f"CPU hours:    {costs['cpu_hours']:.3f} ({costs['cpu_hours_left']:.3f} still to run)\n"
        f"Longest job:  {costs['longest_job_seconds']:,.0f} s\n"
        f"Peak memory:  {costs['peak_memory_bytes'] / 1e9:.1f} GB a job\n"
        f"Disk:         {costs['disk_bytes'] / 1e6:,.0f} MB"
    )
    if "cluster" in costs:
        from fedbandits.pipeline.cluster.preview import describe

        print(describe(costs["cluster"]))
    if costs["searches"]:
        print(
            f"The CPU hours include {costs['searches']:,} searches for a budget, at "
            f"{TYPICAL_STEPS} steps each."
        )
    if costs["is_rough"]:
        print(
            "These are rough: the speed of your own code, and the size of MovieLens, are guessed."
        )


def init(path: Annotated[Path, Argument(help="The file to write.")] = Path("study.yaml")) -> None:
    """Write a commented study file to start from."""
    if path.exists():
        raise InputError(f"{path} exists already; give another name")
    write_whole(path, (bundle.ROOT / "config" / "template.yaml").read_bytes())
    print(f"Wrote {path}. Run it with: fedbandits reproduce --configfile {shlex.quote(str(path))}")


def compare(
    first: Annotated[Path, Argument(help="A study's results, such as results/paper.")],
    second: Annotated[
        Path | None, Argument(help="By default, the default study's published results.")
    ] = None,
    common: Annotated[bool, Option("--common", help="Only the cells that both have.")] = False,
) -> None:
    """Compare two result folders, cell by cell.

    Exits with 0 if identical, 3 if equal within the seeds' intervals, 4 if it cannot tell, and
    1 if different.
    """
    from fedbandits.analysis.agreement import EXIT_STATUS
    from fedbandits.analysis.agreement import compare as compare_folders

    second = second or bundle.REFERENCE / DEFAULT_STUDY
    warn_if_behind(first, second)
    comparison = compare_folders(first, second, common=common)
    print(comparison.describe())
    raise Exit(EXIT_STATUS[comparison.outcome])


def clean(
    results: Annotated[
        list[Path] | None, Argument(help="Studies' folders; by default, all in results/.")
    ] = None,
    remove: Annotated[
        bool, Option("--remove", help="Delete them, and not only list them.")
    ] = False,
) -> None:
    """List the stored runs that no current code can use. Run it where you run the studies."""
    from fedbandits.pipeline.cache import cleaning

    for folder in results or []:
        if not (folder / "runs").is_dir() or folder.resolve().parent != Path("results").resolve():
            raise InputError(f"{folder} is no study's folder in results/ here")
    if remove and Path("results").is_dir():
        hold_folder()
    found: list[cleaning.Leftover] = []
    named = {Path("results", folder.resolve().name) for folder in results or []}
    for study in sorted(named or Path("results").glob("*/")):
        if cleaning.is_copy(study):
            print(f"{study} is a copy of another study's folder, and is left alone.")
        else:
            found += cleaning.leftovers(study)
    for path, reason in found:
        print(f"{path}: {reason}")
    megabytes = sum(path.stat().st_size for path, _ in found) / 1e6
    total = f"{len(found):,} files, {megabytes:,.1f} MB"
    if remove:
        cleaning.remove(found)
    advice = f"Removed {total}." if remove else f"{total}. Add --remove to delete them."
    print(advice if found else "Nothing to clean.")


def schema() -> None:
    """Print the JSON schema of a study file."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | Study.model_json_schema(), indent=1))
