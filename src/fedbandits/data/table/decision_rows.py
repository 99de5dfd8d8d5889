"""Give a meaning to a table with one row for each decision: labelled rows, or a log."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.limits import check_dimension, check_reducible
from fedbandits.data.numbering import by_first_appearance
from fedbandits.data.records import Decisions, Situations
from fedbandits.data.table.feature_kinds import FEW, holds_numbers
from fedbandits.data.table.headers import assign_columns
from fedbandits.data.table.ids import read_categories
from fedbandits.data.table.marks import decimal_mark
from fedbandits.data.table.options import Options
from fedbandits.data.table.propensities import describe_replay, read_propensities
from fedbandits.data.table.rewards import choose_unit, describe_rewards, read_rewards
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.table.situations import FeatureReader
from fedbandits.data.table.times import read_times
from fedbandits.data.wording import counted, listed, quoted
from fedbandits.errors import InputError


def build_decisions(sheet: Sheet, options: Options) -> Decisions:
    assignment = assign_columns(sheet, options)
    roles = assignment.roles
    is_log = "label" not in roles
    arms, names = _read_arms(sheet, roles["arm" if is_log else "label"], is_log)
    numeric = {column.header: column for column in assignment.features if holds_numbers(column)}
    decimal = decimal_mark(sheet, roles, list(numeric.values()), options)

    features = FeatureReader(sheet, are_chosen=options.features is not None)
    for column in assignment.features:
        if column.header in numeric:
            features.add_numbers(column, decimal)
        else:
            features.add_text(column)
    if not features.count and not is_log:
        raise InputError(f"{sheet.label}: has no feature that varies, other than a row's number.")
    check_dimension(
        sheet.label, min(features.count, options.components or features.count), len(names)
    )
    if options.components:
        check_reducible(sheet.label, len(arms), features.count, options.components)

    order: NDArray[np.int64] | slice = slice(None)
    if "time" in roles:
        times = read_times(sheet, roles["time"], decimal, options.time_format)
        order = np.argsort(times, kind="stable")
    clients = rewards = propensities = None
    if "client" in roles:
        sheet.refuse_empty_cells(roles["client"])
        clients = by_first_appearance(read_categories(sheet, roles["client"])[0][order])
    if is_log:
        paid = roles.get("cost") or roles["reward"]
        rewards = read_rewards(sheet, paid, decimal, options)[order]
        propensities = read_propensities(sheet, assignment, arms, decimal)[order]
    situations = _reduced(sheet, features.situations(order, len(arms)), options.components)
    decisions = Decisions(
        **vars(situations),
        arms=arms[order],
        arm_count=len(names),
        rewards=rewards,
        propensities=propensities,
        clients=clients,
        is_timed="time" in roles,
        reward_unit=1.0 if rewards is None else choose_unit(sheet, rewards, options),
        description="",
    )
    lines = [*_describe(decisions, roles, names), *features.describe(), *sheet.notes]
    if is_log:
        lines += describe_replay(decisions)
    return replace(decisions, description="\n".join(lines))


def _read_arms(sheet: Sheet, column: Column, is_log: bool) -> tuple[NDArray[np.int64], list[str]]:
    sheet.refuse_empty_cells(column)
    arms, names = read_categories(sheet, column)
    place = f"{sheet.label}, column {quoted(column.header)}"
    if len(names) == 1:
        raise InputError(f"{place}: holds only {quoted(names[0])}, so there is no choice to learn.")
    if not is_log and len(names) > max(FEW, len(arms) / 2):
        raise InputError(
            f"{place}: has {len(names):,} different values in {len(arms):,} rows, so it holds no "
            "classes. Name another `label`, or group these values into a few classes."
        )
    if (repeated := column.header) in names and np.sum(arms == names.index(repeated)) == 1:
        row = int(np.argmax(arms == names.index(repeated)))
        raise sheet.refusal(row, column, "repeats the header. Remove this row.")
    return arms.astype(np.int64), names


def _reduced(sheet: Sheet, situations: Situations, components: int | None) -> Situations:
    if components is None or situations.width == 1:
        return situations
    from fedbandits.data.table.reduction import reduced  # scikit-learn is slow to import

    result, share = reduced(situations, components)
    sheet.notes.append(
        f"Reduced {counted(situations.width - 1, 'feature')} by PCA to "
        f"{counted(result.width - 1, 'component')}, with {share:.0%} of the variance."
    )
    return result


def _describe(decisions: Decisions, roles: dict[str, Column], names: list[str]) -> list[str]:
    rows, arms, width = len(decisions.arms), decisions.arm_count, decisions.width
    parts = [counted(rows, "labelled row" if decisions.rewards is None else "logged decision")]
    if decisions.clients is not None:
        parts.append(counted(int(decisions.clients.max()) + 1, "client"))
    parts += [counted(arms, "arm"), counted(width - 1, "feature")]
    if decisions.is_timed:
        parts.append(f"played in order of {quoted(roles['time'].header)}")
    lines = [f"{', '.join(parts)}. With a leading 1, d = {width:,} x {arms:,} = {width * arms:,}."]
    if decisions.rewards is not None:
        lines.append(f"The arms are the values of {quoted(roles['arm'].header)}: {listed(names)}.")
        return [*lines, describe_rewards(roles, decisions.rewards)]
    share = np.bincount(decisions.arms).max() / rows
    lines.append(
        f"The arms are the classes of {quoted(roles['label'].header)}: {listed(names)}. The right "
        f"one pays 1, and the commonest has {share:.0%} of the rows."
    )
    return lines
