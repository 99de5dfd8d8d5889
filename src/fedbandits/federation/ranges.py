"""A set of whole numbers, held as a sorted list of half-open ranges that do not touch."""

from bisect import bisect_left
from operator import itemgetter

Ranges = list[tuple[int, int]]

# Beyond this many ranges the lowest gap is closed, and its numbers then count as present.
MAX_RANGES = 1024


def contains(ranges: Ranges, number: int) -> bool:
    """Whether `number` lies in one of these sorted, half-open `(start, stop)` ranges."""
    return overlaps(ranges, number, number + 1)


def overlaps(ranges: Ranges, start: int, stop: int) -> bool:
    """Whether the set holds any number in `range(start, stop)`."""
    place = bisect_left(ranges, start + 1, key=itemgetter(1))  # the first that ends after `start`
    return start < stop and place < len(ranges) and ranges[place][0] < stop


def add(ranges: Ranges, start: int, stop: int) -> None:
    """Add `range(start, stop)` to the set in place, merging it with any ranges that it touches."""
    if start >= stop:
        return
    place = bisect_left(ranges, start, key=itemgetter(1))
    while place < len(ranges) and ranges[place][0] <= stop:
        touched_start, touched_stop = ranges.pop(place)
        start = min(start, touched_start)
        stop = max(stop, touched_stop)
    ranges.insert(place, (start, stop))
    if len(ranges) > MAX_RANGES:  # bound the memory, by merging the two lowest ranges
        ranges[:2] = [(ranges[0][0], ranges[1][1])]


def count_common(first: Ranges, second: Ranges) -> int:
    """How many numbers are in both sets."""
    return sum(
        max(0, min(stop, other_stop) - max(start, other_start))
        for start, stop in first
        for other_start, other_stop in second
    )


def count(ranges: Ranges) -> int:
    """How many numbers are in the set."""
    return sum(stop - start for start, stop in ranges)
