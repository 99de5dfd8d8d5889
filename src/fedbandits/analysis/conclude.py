"""Build the tables that follow from runs.csv and summary.csv."""

from pathlib import Path

from fedbandits.analysis.claims import claims_table
from fedbandits.analysis.csv_files import as_csv
from fedbandits.analysis.horizons import horizons_table
from fedbandits.analysis.standings import budgets_table, differences_table, savings_table
from fedbandits.analysis.tables import Tables
from fedbandits.files import write_whole

BUILDERS = {
    "claims": claims_table,
    "horizons": horizons_table,
    "differences": differences_table,
    "budgets": budgets_table,
    "savings": savings_table,
}


def conclude(*, tables: str) -> None:
    source = Tables(tables)
    for name, build in BUILDERS.items():
        write_whole(Path(tables) / f"{name}.csv", as_csv(build(source)))
