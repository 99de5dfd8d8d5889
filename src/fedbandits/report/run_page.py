"""The page of `fedbandits inspect`: one run, and where its regret came from."""

import base64
import io
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from fedbandits.analysis.run_trace import RunTrace
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.figures import one_run
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.results.grouping import PROBLEM
from fedbandits.results.phrases import describe, method_name, number
from fedbandits.results.rerun import StoredRun


class LayerRow(NamedTuple):
    """One layer's share of a run."""

    name: str
    pulls: float
    regret: float
    explores: bool


def run_page(run: StoredRun, is_worst: bool) -> str:
    """Play the run, and return a page that needs no other file.

    A section is left out if the run cannot tell it, as a log cannot tell regret.
    """
    trace = RunTrace(run.problem)
    for step in run.steps():
        trace.add(step)
    exploring = _exploring_layers(run)
    names = _layer_names(trace, exploring)
    clients = run.problem.client_names
    layers = [
        LayerRow(name, trace.layer_pulls[s].sum(), trace.layer_regret[s].sum(), s in exploring)
        for s, name in names.items()
    ]
    figures = {
        "layers": one_run.by_layer(trace, names) if names else None,
        "clients": one_run.by_client(trace, clients),
        "messages": one_run.communication(trace, clients) if trace.messages.any() else None,
        "estimates": one_run.estimates(trace, names) if trace.errors else None,
    }
    templates = Environment(
        loader=PackageLoader("fedbandits.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["number"] = number
    return templates.get_template("run.html.jinja").render(
        method=method_name(run.row),
        setting=describe(run.row, [*PROBLEM, "arrival", "threshold"]),
        row=run.row,
        is_worst=is_worst,
        options=run.options,
        trace=trace,
        layers=layers,
        exploring=_exploration(layers, run.options),
        client_names=clients,
        arm_names=run.problem.arm_names,
        images={name: _inline(figure) for name, figure in figures.items() if figure},
    )


def _exploring_layers(run: StoredRun) -> range:
    """The layers in which S-LUCB pulls an arm because it is uncertain: all but the last."""
    spec = algorithm_spec(run.algorithm, run.options)
    if spec.rule_type is not SLUCB:
        return range(0)
    values = spec.resolve(run.problem.size, run.options)
    return range(SLUCB(run.problem.size, values.built_in).layers - 1)


def _layer_names(trace: RunTrace, exploring: range) -> dict[int, str]:
    """A name for each layer that has pulls. It is empty if the rule has only one layer."""
    if not exploring and set(trace.layer_pulls) <= {0}:
        return {}
    names = {}
    for layer in sorted(trace.layer_pulls):
        names[layer] = f"Layer {layer}" if layer >= 0 else "No layer"
        if exploring:
            names[layer] += ": explores" if layer in exploring else f": {one_run.EXPLOITS}"
    return names


def _exploration(layers: list[LayerRow], options: dict[str, Any]) -> dict[str, Any] | None:
    """For a run's page, the total pulls and regret of the layers that explore; None if none does.

    `pulls_the_widest` says that they explore as the slides do, by the arm with the widest interval.
    """
    exploring = [layer for layer in layers if layer.explores]
    if not exploring:
        return None
    return {
        "pulls": sum(layer.pulls for layer in exploring),
        "regret": sum(layer.regret for layer in exploring),
        "pulls_the_widest": options.get("explore", "widest") == "widest",
    }


def _inline(figure: Figure) -> str:
    """The figure as the address of an image inside the page."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=140, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
