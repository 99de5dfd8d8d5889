"""Every name that a release offered, or wrote into a pickle or a saved state, and that has moved.

Programs and pickles go on using the old names. To move or rename such a thing, add a line here:
`tests/test_released.py` fails until you do.
"""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED_MODULES = {
    # Shown to users, in notebooks or in the manual.
    "analysis.contests": "analysis.comparisons",
    "analysis.decision": "simulation.decision",
    "analysis.intervals": "stats.intervals",
    "analysis.tables": "results.tables",
    # Named by pickles of parties.
    "components.protocols._client": "federation.gram.client",
    "components.protocols._server": "federation.gram.server",
    "federation.own": "federation.custom",
    # Named by pickles of problems.
    "study.catalog": "registry.catalog",
    "study.resolving": "registry.resolving",
    "study.scenario": "registry.scenario",
}
MOVED_MODULES = {f"fedbandits.{old}": f"fedbandits.{new}" for old, new in _MOVED_MODULES.items()}

# By old module: the names that its successor does not have, as `module:name`.
_RENAMED_OBJECTS = {
    "fedbandits.analysis.intervals": {"bootstrap": "stats.intervals:jackknife"},
    "fedbandits.analysis.tables": {
        "groups": "results.grouping:groups",
        "MEASURES": "registry.keys:MEASURES",
    },
    "fedbandits.study.catalog": {"Part": "registry.catalog:ComponentRef"},
}

# By class, which stands for its subclasses too.
_RENAMED_ATTRIBUTES = {
    "Feed": {"log_folds": "row_folds"},
    "Mailbox": {"lives": "incarnations"},
    "PersonalClient": {"due_a_spread": "needs_spread", "due_a_prior": "needs_prior"},
    "Resolved": {"own": "parameters"},
}

# `fb.Tables` gives these columns under both names.
RENAMED_COLUMNS = {"tuned_threshold": "fixed_threshold", "tuned_gap": "fixed_gap"}


def with_current_names(owner: object, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The stored attributes of `owner`, under the names that its class now gives them."""
    renamed: dict[str, str] = {}
    for cls in type(owner).__mro__:
        renamed |= _RENAMED_ATTRIBUTES.get(cls.__name__, {})
    return {renamed.get(name, name): value for name, value in attributes.items()}


class HasRenamedAttributes:
    """A base class that lets pickles from before a renaming load."""

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        """Load a pickle's attributes under their current names, if any have been renamed since."""
        vars(self).update(with_current_names(self, state))


class _OldModules(MetaPathFinder, Loader):
    """Serves each old module as one that looks its names up in the new place."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Tell Python that this object loads the module `name`, if that is one that has moved."""
        return ModuleSpec(name, self) if name in MOVED_MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        """Fill a module imported by its old name with the contents of the one that it moved to.

        Objects that were renamed, or went elsewhere, are added under their old names too.
        """
        successor = import_module(MOVED_MODULES[module.__name__])
        names = {name: value for name, value in vars(successor).items() if name[:2] != "__"}
        for old_name, place in _RENAMED_OBJECTS.get(module.__name__, {}).items():
            new_module, new_name = place.split(":")
            names[old_name] = getattr(import_module(f"fedbandits.{new_module}"), new_name)
        vars(module).update(names)


def serve_old_modules() -> None:
    """Let `import` and `pickle` find the modules in `MOVED_MODULES`."""
    sys.meta_path.insert(0, _OldModules())
