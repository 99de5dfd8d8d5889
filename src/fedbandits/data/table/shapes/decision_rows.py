"""Give a meaning to a table with one row for each decision: labelled rows, or a log."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.limits import check_dimension, check_reducible
from fedbandits.data.records import Decisions, Features
from fedbandits.data.table.columns.decimal_marks import decimal_mark
from fedbandits.data.table.columns.feature_kinds import (
    FEW,
    are_quantities,
    holds_numbers,
    names_an_id,
)
from fedbandits.data.table.columns.features import FeatureReader
from fedbandits.data.table.columns.gaps import under_gap_policy, with_known_outcomes
from fedbandits.data.table.columns.headers import Assignment, assign_columns, listed_categories
from fedbandits.data.table.columns.ids import in_order_of_play, read_categories
from fedbandits.data.table.columns.propensities import (
    describe_replay,
    floor_warnings,
    read_propensities,
)
from fedbandits.data.table.columns.rewards import (
    choose_unit,
    describe_rewards,
    read_arm_rewards,
    read_rewards,
)
from fedbandits.data.table.columns.times import read_times
from fedbandits.data.table.options import LABELS, LOG, Options
from fedbandits.data.table.shapes.bias import bias_warnings
from fedbandits.data.table.shapes.leaks import leak_warnings
from fedbandits.data.table.shapes.log_order import order_warning
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import counted, listed, quoted
from fedbandits.errors import InputError


def build_decisions(whole: Sheet, options: Options) -> Decisions:
    """Read a sheet's arms, features, clients and rewards, in order of time if it has a time."""
    table, numeric_headers = _usable_table(whole, options)
    sheet = table.sheet
    roles = table.roles
    numeric = [column for column in table.features if column.header in numeric_headers]
    decimal = decimal_mark(sheet, roles, table.arm_rewards + numeric, options)

    arm_rewards = None
    if table.arm_rewards:
        arm_rewards = read_arm_rewards(sheet, table.arm_rewards, decimal)
        arms = arm_rewards.argmax(axis=1)
        arm_names = [column.header for column in table.arm_rewards]
    else:
        arms, arm_names = _read_arms(table)

    features = FeatureReader(sheet, options.features is not None, rows_as_given=whole.rows)
    for column in table.features:
        if column.header in numeric_headers:
            features.add_numbers(column, decimal)
        else:
            features.add_text(column)
    label_advice = _advice_on_label(roles["label"], arm_names) if "label" in roles else None
    _check_width(features, len(arm_names), options, label_advice)
    if label_advice:
        sheet.notes.append(f"Warning: {label_advice}")
    if "label" in roles:
        sheet.notes.extend(leak_warnings(features, arms, "label"))

    order: NDArray[np.int64] | slice = slice(None)
    if "time" in roles:
        times = read_times(sheet, roles["time"], decimal, options.time_format)
        order = np.argsort(times, kind="stable")

    decisions = Decisions(
        **vars(_reduced(sheet, features.in_order(order), options.components)),
        arms=arms[order],
        arm_count=len(arm_names),
        arm_names=tuple(arm_names),
        rewards=None,
        propensities=None,
        clients=None,
        is_timed="time" in roles,
        reward_unit=1.0,
        description="",
    )
    client_codes = None
    if "client" in roles:
        sheet.refuse_empty_cells(roles["client"])
        client_codes, names = read_categories(sheet, roles["client"])
        clients, client_names = in_order_of_play(client_codes[order], names)
        decisions = replace(decisions, clients=clients, client_names=client_names)
    if arm_rewards is not None:
        unit = choose_unit(sheet, arm_rewards, options)
        decisions = replace(decisions, arm_rewards=arm_rewards[order], reward_unit=unit)
    if options.shape is LOG:
        rewards = read_rewards(sheet, table.reward_or_cost, decimal, options)
        propensities = read_propensities(table, len(arm_names), decimal)
        warnings = bias_warnings(arms, arm_names, propensities, features, client_codes)
        sheet.notes.extend(warnings)
        # To look for a leak, treat the rewards as two classes: the lowest, and any higher.
        is_paid = (rewards > rewards.min()).astype(np.int64)
        sheet.notes.extend(leak_warnings(features, is_paid, "reward"))
        decisions = replace(
            decisions,
            # Without the copies, these could share memory with the user's DataFrame.
            rewards=np.require(rewards[order], requirements=["OWNDATA"]),
            propensities=np.require(propensities[order], requirements=["OWNDATA"]),
            reward_unit=choose_unit(sheet, rewards, options),
            min_propensity=float(options.min_propensity or 0),
            is_biased=bool(warnings),
        )
        decisions = _with_replay_checked(decisions, sheet)
    lines = [*_describe(decisions, roles, arm_names), *features.describe(), *sheet.notes]
    return replace(decisions, description="\n".join(lines))


def _with_replay_checked(log: Decisions, sheet: Sheet) -> Decisions:
    """The log, marked if its replay would mislead, with notes on that added to the sheet.

    A replay misleads if the rows are sorted, or if `min_propensity` is too high. The notes also say
    how many rows will count as pulls.
    """
    assert log.rewards is not None
    assert log.propensities is not None
    # If the propensities are wrong, shuffling is no cure, and the tests of order mean nothing.
    if not log.is_biased:
        warning = order_warning(log.arms, log.arm_count, log.propensities, log.rewards)
        log = replace(log, order_warning=warning)
    warnings = floor_warnings(log)
    sheet.notes.extend(describe_replay(log) + warnings)
    return replace(log, is_biased=log.is_biased or bool(warnings))


def _usable_table(sheet: Sheet, options: Options) -> tuple[Assignment, set[str]]:
    """Give each column its use, and leave out numeric ids and rows that lack what they need.

    Returns that table, and the headers of the features to read as numbers and not as categories.
    """
    table = with_known_outcomes(assign_columns(sheet, options))
    categories = listed_categories(table, options)
    numeric = [
        column
        for column in table.features
        if column.header not in categories and holds_numbers(column)
    ]
    if options.features is None:
        ids = [column.header for column in numeric if names_an_id(column.header)]
        for header in ids:
            sheet.notes.append(
                f"Left out {quoted(header)}, whose name says that it is an id. "
                "The `features` option can list it."
            )
        table = table.without_features(ids)
        numeric = [column for column in numeric if column.header not in ids]
    if typed := [column.header for column in numeric if column.is_categorical]:
        sheet.notes.append(
            f"Read as numbers, though typed as categories: {listed(typed)}. "
            "The `categories` option can list them."
        )
    table = under_gap_policy(table, numeric, options.missing)
    return table, {column.header for column in numeric}


def _read_arms(table: Assignment) -> tuple[NDArray[np.int64], list[str]]:
    """Each row's class or logged arm, and the arms' names."""
    sheet = table.sheet
    is_labelled = "label" in table.roles
    column = table.roles["label" if is_labelled else "arm"]
    if not is_labelled:
        sheet.refuse_empty_cells(column)
    arms, names = read_categories(sheet, column)
    place = f"{sheet.label}, column {quoted(column.header)}"
    if len(names) == 1:
        raise InputError(f"{place}: holds only {listed(names)}, so there is no choice to learn.")
    if is_labelled and len(names) > max(FEW, len(arms) / 2):
        raise InputError(
            f"{place}: has {len(names):,} different values in {len(arms):,} rows, so it holds no "
            "classes. Name another `label`, or group these values into a few classes."
        )
    # A column that is called by a number may well have that number as a class.
    if column.header in names and not column.header.isdigit():
        row, *others = np.flatnonzero(arms == names.index(column.header)).tolist()
        if not others:
            raise sheet.refusal(row, column, "repeats the header. Remove this row.")
    return arms.astype(np.int64), names


def _advice_on_label(label: Column, classes: list[str]) -> str | None:
    """What to do if the classes seem to be the values of a quantity, such as a dose."""
    if not are_quantities(classes):
        return None
    return (
        f"{quoted(label.header)} holds {len(classes):,} different numbers, and each is an arm. "
        "If it is a quantity, group its values into a few classes, or name another `label`."
    )


def _check_width(
    features: FeatureReader, arm_count: int, options: Options, advice: str | None
) -> None:
    """Refuse a table with no feature, or too many. `advice` replaces the usual remedy."""
    sheet = features.sheet
    if not features.count and options.shape is LABELS:
        raise InputError(f"{sheet.label}: has no feature that varies, other than ids.")
    kept = min(features.count, options.components or features.count)
    check_dimension(sheet.label, kept, arm_count, advice)
    if options.components:
        check_reducible(sheet.label, sheet.rows, features.count, options.components)


def _reduced(sheet: Sheet, features: Features, components: int | None) -> Features:
    """The features reduced by PCA, with a note that says so, if `components` asks for that."""
    if components is None or features.width == 1:
        return features
    # The import is late because scikit-learn is slow to load.
    from fedbandits.data.table.columns.reduction import reduced

    result, share = reduced(features, components)
    sheet.notes.append(
        # A width counts the constant 1 that leads each vector.
        f"Reduced {counted(features.width - 1, 'feature')} by PCA to "
        f"{counted(result.width - 1, 'component')}, with {share:.0%} of the variance."
    )
    return result


def _describe(decisions: Decisions, roles: dict[str, Column], arm_names: list[str]) -> list[str]:
    """The description's first lines: the table's sizes, its arms, and what they pay."""
    rows = len(decisions.arms)
    if decisions.rewards is not None:
        noun = "logged decision"
        about_arms = [
            f"The arms are the values of {quoted(roles['arm'].header)}: {listed(arm_names)}.",
            describe_rewards(roles, decisions.rewards),
        ]
    elif (paid := decisions.arm_rewards) is not None:
        noun = "row"
        about_arms = [
            f"The arms are the reward columns {listed(arm_names)}.",
            f"Rewards run from {paid.min():.4g} to {paid.max():.4g}, and more reward is better.",
        ]
    else:
        noun = "labelled row"
        share = np.bincount(decisions.arms).max() / rows
        about_arms = [
            f"The arms are the classes of {quoted(roles['label'].header)}: {listed(arm_names)}. "
            f"The right one pays 1, and the commonest has {share:.0%} of the rows."
        ]

    arms = decisions.arm_count
    width = decisions.width
    phrases = [counted(rows, noun)]
    if decisions.client_names:
        phrases.append(counted(len(decisions.client_names), "client"))
    phrases += [counted(arms, "arm"), counted(width - 1, "feature")]
    if decisions.is_timed:
        phrases.append(f"played in order of {quoted(roles['time'].header)}")
    sizes = f"{', '.join(phrases)}. With a leading 1, d = {width:,} x {arms:,} = {width * arms:,}."
    return [sizes, *about_arms]
