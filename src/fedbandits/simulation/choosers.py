"""Ask any rule, built in or a user's, for one pull's arm, layer and weight."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from fedbandits.declarations.rule import MAX_CONDITION, Chooser, Rule, Screening
from fedbandits.deferred import Floats, Ints, np
from fedbandits.errors import InputError, PluginError
from fedbandits.interfaces import LayeredRule, Setting, Statistics
from fedbandits.kernels import weighing, workspace
from fedbandits.kernels.jit import at_every_pull, with_arrays
from fedbandits.kernels.users import calling, sources
from fedbandits.plugins.guard import Guard, Plugin, checked_index

if TYPE_CHECKING:
    from fedbandits.kernels.users.compiling import CompiledRule


class BlindChooser(Chooser):
    """Asks a rule that reads no contexts or statistics, such as random play."""

    def __init__(self, rule: Rule, setting: Setting) -> None:
        """Wrap a rule that reads no contexts, such as random play, to draw from `setting.rng`."""
        self.rule = rule
        self.rng = setting.rng
        # An empty plugin makes the client save this chooser's random stream, its only state.
        self.plugin = Plugin(SimpleNamespace(), setting, Guard(__file__))

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """Have the rule draw one of the arms on offer. Returns that arm, and layer 0."""
        (arm,) = self.rule.draw(self.rng, np.array([len(contexts)]))
        return int(arm), 0


@cache
def _compiled_choice(
    choose: Callable[..., tuple[int, int]], constants_type: int
) -> Callable[..., tuple[int, int]]:
    """Wrap a built-in rule's kernel `choose` in a compiled function that Python can call.

    That function accepts only the types of its first call. So `constants_type`, the id of the type
    of the rule's constants, gives each such type its own entry in the cache.
    """

    @at_every_pull
    def choose_one(
        constants: Any, work: workspace.Workspace, inverses: Floats, places: Ints, contexts: Floats
    ) -> tuple[int, int]:
        """Load the contexts into the scratch space `work`, and return the rule's arm and layer.

        `inverses[places[s]]` holds the client's `A^-1` and estimate in layer `s`.
        """
        workspace.offer(work, contexts)
        return choose(constants, workspace.View(inverses, places), work)

    return choose_one


class CompiledChooser(Chooser):
    """Asks a built-in rule, through the same kernel that the compiled loop calls."""

    def __init__(self, rule: Rule) -> None:
        """Prepare the constants and scratch arrays that a built-in rule's kernels need."""
        self.rule = rule
        self.layers = rule.layers
        self.is_weighted = rule.is_weighted
        self.constants = with_arrays(rule.constants())
        self.work = workspace.new_workspace(self.layers, rule.size.arms, rule.size.dim)
        self.scales = weighing.new_scales(rule.weight_caps, rule.least_noise_level, rule.size.dim)

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """Run the rule's kernel on the statistics in `view`, and return the arm and its layer."""
        # Compiled once for each kernel and type of constants, and then taken from a cache.
        choose_one = _compiled_choice(self.rule.choose, id(type(self.constants)))
        arm, layer = choose_one(self.constants, self.work, view.inverses, view.places, contexts)
        return arm, layer

    def screening(self, layer: int) -> Screening | None:
        """A copy of the working behind the last choice, which ended in `layer`, for inspection.

        For each layer scored it has the arms' estimates `r`, their widths `w`, the set of arms
        still `kept`, and the layer's limit on widths, `wbar`. It is None if the rule eliminates no
        arms.
        """
        if not self.rule.screens_arms:
            return None
        wbar = self.constants.wbar
        scored = min(layer + 1, len(wbar) - 1)  # the last layer is never scored
        r, w, kept = self.work.r[:scored], self.work.w[:scored], self.work.kept[:scored]
        return Screening(r.copy(), w.copy(), kept.copy(), wbar[:scored])

    def check_noise_level(self, noise_level: float | None) -> None:
        """Refuse a missing noise level if the rule weighs its pulls by their noise variance."""
        # `least_level`, the floor on noise levels, is above 0 only under variance weights.
        if noise_level is None and self.scales.least_level:
            raise InputError("noise_level: variance weights need one at every pull")

    def weigh(
        self, view: workspace.StatisticsView, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        """Find the weight `u` of a pull of the context `x`, and return `sqrt(u) x` and `sqrt(u)`.

        A negative `layer` means that the pull updates no statistics, so its weight is 0.
        """
        if layer >= 0 and not self.is_weighted:
            return x, 1.0
        inverses = workspace.View(view.inverses, view.places)
        root = weighing.root_of_weight(self.scales, inverses, layer, x, float(noise_level or 0))
        self.largest_weight = float(self.scales.largest[0]) if self.is_weighted else None
        return root * x, root


def statistics_of(view: workspace.StatisticsView, layer: int) -> Statistics:
    """A copy of one layer's statistics, so that a user's rule cannot change the client's."""
    grams, inverses, places = view
    d = grams.shape[1] - 1
    stacked = np.empty((2 * d + 2, d))
    workspace.copy_out(grams, inverses, places, layer, stacked)
    return _unstacked(stacked)


def _unstacked(stacked: Floats) -> Statistics:
    """The statistics in an array that has `A`, `b`, `A^-1` and the estimate one above another."""
    d = stacked.shape[1]
    return Statistics(stacked[:d], stacked[d + 1 : -1], stacked[d], stacked[-1])


class PlainChooser(Chooser):
    """Asks a user's `ChoiceRule`, on a copy of the contexts, as a view would expose later pulls."""

    plugin: Plugin

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        self.rule = plugin.instance
        self.guard = plugin.guard

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """Ask the user's rule for an arm, and check that it is on offer. The layer is always 0."""
        chosen = self.guard(self.rule.choose, contexts.copy(), statistics_of(view, 0))
        return checked_index(self.guard, chosen, len(contexts), "choose() must return"), 0


class UsersCompiledChooser(PlainChooser):
    """Asks a user's `ChoiceRule` whose `choose` is compiled, as the compiled loop does."""

    _compiled: CompiledRule | None = None
    _call: calling.Call

    def __init__(self, plugin: Plugin) -> None:
        super().__init__(plugin)
        self.call()  # so that what cannot be compiled is refused before the first pull

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the addresses of the compiled rule, which a copy must find for itself."""
        return {"plugin": self.plugin, "rule": self.rule, "guard": self.guard}

    def call(self) -> calling.Call:
        """The addresses and argument arrays with which compiled code calls the user's rule.

        They are made on first use, and again whenever an attribute that the rule reads is
        reassigned.
        """
        if self._compiled is None or not self._compiled.is_current:
            from fedbandits.kernels.users.compiling import CompiledRule  # slow to import

            self._compiled = CompiledRule(self.rule)
            addresses = self._compiled.function_address, self._compiled.attributes_address
            setting = self.plugin.setting
            self._call = calling.new_call(*addresses, setting.arms, setting.dim)
        return self._call

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """Ask the user's compiled rule for an arm. Returns that arm, and layer 0."""
        call = self.call()
        try:
            return calling.choose_one(call, *view, contexts), 0
        except Exception as error:
            failure = self.failure(error)
            raise failure from failure.__cause__

    def failure(self, error: Exception) -> PluginError:
        """What to tell the user of an error in the rule's latest call.

        Compiled code names no line, so a copy of the rule is asked again as plain Python.
        """
        _, offered, chosen = self._call.last.tolist()
        if isinstance(error, calling.ArmOutOfRangeError):
            demand = f"choose() must return 0 to {offered - 1}, not {chosen}"
            return self.guard.failure(ValueError(demand))
        contexts = self._call.contexts[:offered].copy()
        statistics = _unstacked(self._call.statistics.copy())
        # The functions that this copy calls are plain too, even those that the user gave to numba.
        choose = sources.linked_copy(sources.with_helpers(type(self.rule).choose), lambda f: f)
        try:
            self.guard(lambda: choose(copy.deepcopy(self.rule), contexts, statistics))
        except PluginError as plain:
            if isinstance(plain.__cause__, type(error)):
                return plain
        return PluginError(
            f"{self.guard.failure(error)}. It came from the compiled choose(), and a second call "
            "as plain Python did not repeat it; remove @fb.compiled to look for it"
        )


class _Layers(Sequence[Statistics]):
    """The layers' statistics for a user's rule. A layer is copied only when it is read."""

    def __init__(self, view: workspace.StatisticsView) -> None:
        self.view = view

    def __len__(self) -> int:
        return len(self.view.places)

    def __getitem__(self, layer: Any) -> Any:
        """A copy of one layer's statistics, or a list of copies for a slice."""
        if isinstance(layer, slice):
            return [self[s] for s in range(len(self))[layer]]
        return statistics_of(self.view, range(len(self))[layer])


class LayeredChooser(PlainChooser):
    """Asks a user's `LayeredRule`, and checks the arm, layer and weight that it returns."""

    def __init__(self, plugin: Plugin, stand_in: Rule) -> None:
        """Check the number of layers of a user's `LayeredRule`, and set the limit on its weights.

        `stand_in` is a built-in `Rule` that serves only to give the ridge and the horizon.
        """
        super().__init__(plugin)
        rule = plugin.instance
        if not isinstance(rule.layers, int | np.integer) or not 1 <= rule.layers <= 1000:
            raise self.guard.failure(ValueError(f"layers must be 1 to 1000, not {rule.layers!r}"))
        self.layers = int(rule.layers)
        # `heaviest` is the most that a weight may be, and `largest_weight` the most so far.
        self.heaviest = MAX_CONDITION * stand_in.ridge / stand_in.size.horizon
        if self.is_weighted:
            self.largest_weight = 0.0

    @property
    def is_weighted(self) -> bool:
        """Whether the user's class defines `weight`."""
        return type(self.rule).weight is not LayeredRule.weight

    def choose(self, view: workspace.StatisticsView, contexts: Floats) -> tuple[int, int]:
        """Ask the user's rule for an arm and a layer, and check that both are in range."""
        chosen = self.guard(self.rule.choose, contexts.copy(), _Layers(view))
        if not isinstance(chosen, tuple) or len(chosen) != 2:
            error = ValueError(f"choose() must return (arm, layer), not {chosen!r}")
            raise self.guard.failure(error)
        arm, layer = chosen
        arm = checked_index(self.guard, arm, len(contexts), "choose() must return an arm from")
        layer = checked_index(self.guard, layer, self.layers, "choose() must return a layer from")
        return arm, layer

    def weigh(
        self, view: workspace.StatisticsView, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        """Ask the user's rule for the weight `u` of a pull of `x`. Returns `sqrt(u) x, sqrt(u)`."""
        if not self.is_weighted:
            return x, 1.0
        statistics = statistics_of(view, layer)
        weight = self.guard(lambda: float(self.rule.weight(x.copy(), statistics, noise_level)))
        if not 0 <= weight <= self.heaviest * (1 + 1e-9):
            limit = f"0 to {self.heaviest:.3g}, beyond which float64 loses the ridge"
            raise self.guard.failure(ValueError(f"weight() must return {limit}, not {weight}"))
        self.largest_weight = max(self.largest_weight or 0.0, weight)
        return math.sqrt(weight) * x, math.sqrt(weight)
