"""A set of whole numbers, held as a sorted list of half-open ranges that do not touch."""

from bisect import bisect_left
from operator import itemgetter

Ranges = list[tuple[int, int]]

# Beyond this many ranges the lowest gap is closed, and its numbers then count as present.
MAX_RANGES = 1024


def overlaps(spans: Ranges, start: int, stop: int) -> bool:
    place = bisect_left(spans, start + 1, key=itemgetter(1))
    return start < stop and place < len(spans) and spans[place][0] < stop


def add(spans: Ranges, start: int, stop: int) -> None:
    if start >= stop:
        return
    place = bisect_left(spans, start, key=itemgetter(1))
    while place < len(spans) and spans[place][0] <= stop:
        first, last = spans.pop(place)
        start = min(start, first)
        stop = max(stop, last)
    spans.insert(place, (start, stop))
    if len(spans) > MAX_RANGES:
        spans[:2] = [(spans[0][0], spans[1][1])]
