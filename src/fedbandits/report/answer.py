"""The first screen of a study that tests the theorems: sentences made from its verdicts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.claims import controls, experiments, inequalities
from fedbandits.report.markdown import Markdown, escaped
from fedbandits.report.sentences import sentence
from fedbandits.results.phrases import number
from fedbandits.results.subjects import ALONE, ASYNC, FEDLINUCB, method
from fedbandits.results.tables import Tables

PAPER = (inequalities.GROUP, experiments.GROUP)
# Each theorem's claims, with what to say if one holds. `{}` is its estimate.
_THEOREMS = {
    "Asynchronous": {
        "async-regret-rate": "worst-case regret grows like T^{:.2f}",
        "async-comm-logarithmic": "exchanges like log T",
    },
    "Synchronous": {
        "sync-regret-rate": "worst-case regret grows like T^{:.2f}",
        "sync-comm-constant": "exchanges do not grow with T",
    },
    "Variance-adaptive": {
        "variance-regret-rate": "regret grows like the summed variance to the power {:.2f}",
    },
    "Corruption-robust": {
        "robust-coverage": "the intervals hold under attack",
        "robust-regret-rate": "regret grows like the corruption to the power {:.2f}",
    },
}
_VERBS = {
    "holds": ("holds", "hold"),
    "vacuous": ("is vacuous", "are vacuous"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "fails": ("fails", "fail"),
}


def tally(claims: pd.DataFrame) -> str:
    counts = Counter(claims["verdict"])
    if set(claims["group"]) == {controls.GROUP}:
        return f"{counts['fails']} of {len(claims)} fail, as they should"
    return ", ".join(
        f"{counts[verdict]} {singular if counts[verdict] == 1 else plural}"
        for verdict, (singular, plural) in _VERBS.items()
        if counts[verdict]
    )


def theorems(claims: dict[str, Any]) -> Iterator[Markdown]:
    for name, sayings in _THEOREMS.items():
        tested = [(claims[each], words) for each, words in sayings.items() if each in claims]
        said = [
            words.format(claim["estimate"])
            if claim["verdict"] == "holds"
            else f"the claim {claim['claim']} {_VERBS[claim['verdict']][0]}"
            for claim, words in tested
        ]
        if tested:
            status = "supported" if all(c["verdict"] == "holds" for c, _ in tested) else "not shown"
            yield Markdown(f"**{name} theorem: {status}.** {_sentence(', and '.join(said))}")


def caveats(claims: dict[str, Any]) -> Iterator[Markdown]:
    """What failed, and what the rest depends on."""
    failed = []
    if (rate := _if_verdict(claims, "regret-dimension-rate", "fails")) is not None:
        where = f", though the test fails {rate['remark']}" if rate["remark"] else ""
        failed.append(f"regret grows like d^{rate['estimate']:.2f} and not like sqrt(d){where}")
    shares = [
        claims[name]["estimate"]
        for name in ("async-regret-bound", "sync-regret-bound")
        if name in claims
    ]
    if shares and max(shares) < 0.5 and any(theorems(claims)):
        often = f"at most {max(shares):.1%}" if max(shares) else "none"
        failed.append(f"our explicit regret bounds beat the trivial one in {often} of the runs")
    if failed:
        yield Markdown(f"**What failed.** {' '.join(map(_sentence, failed))}")
    if (literal := _if_verdict(claims, "literal-constants-learn", "fails")) is not None:
        yield Markdown(
            "**All this rests on confidence widths scaled to the noise.** With the slides' own "
            f"constants, regret is {literal['estimate']:.0%} of random play's."
        )


def against_rivals(tables: Tables, claims: dict[str, Any]) -> Iterator[Markdown]:
    said = []
    if (won := _if_verdict(claims, "finite-actions-advantage", "holds")) is not None:
        undoing = {
            "advantage-survives-tuning": "a narrower FedLinUCB",
            "advantage-at-ridge-one": "the slides' ridge",
        }
        undone = [
            words
            for name, words in undoing.items()
            if _if_verdict(claims, name, "fails") is not None
        ]
        said.append(
            "where optimism is costly, FedSupLinUCB's worst case is "
            f"{number(1 / won['estimate'], 2)} times below FedLinUCB's"
            + (f", though not with {' or with '.join(undone)}" if undone else "")
        )
    if {"federation-beats-alone", "lenient-regret"} <= claims.keys():
        cells = tables.cells(claims["lenient-regret"]["experiment"])
        regrets = cells[cells["fixed_threshold"].isna()].groupby("method")["regret_mean"]
        if regrets.size().max() == 1:
            regret = regrets.first().map(number)
            said.append(
                f"in the main setting its regret is {regret[ASYNC]}, against {regret[FEDLINUCB]} "
                f"for FedLinUCB and {regret[ALONE]} for LinUCB clients that never talk. Our "
                f"lenient variant has {regret[method(ASYNC, explore='lenient')]}, under the same "
                "bound with one constant doubled"
            )
    if said:
        yield Markdown(f"**Against its rivals.** {' '.join(map(_sentence, said))}")


def _if_verdict(claims: dict[str, Any], name: str, verdict: str) -> Any:
    return claims[name] if name in claims and claims[name]["verdict"] == verdict else None


def _sentence(text: str) -> str:
    return escaped(sentence(text))
