"""Different values that the files give for one thing, such as a service's price or a transfer's number."""

from collections import defaultdict
from collections.abc import Iterable

_MOST_NAMED = 3


def no_file_has_all(files_and_values: Iterable[tuple[str, str]]) -> bool:
    """A file that gives every value can say when each applies."""
    by_file = defaultdict(set)
    for file, value in files_and_values:
        by_file[file].add(value)
    return set().union(*by_file.values()) not in by_file.values()


def name_rivals(values_and_places: Iterable[tuple[str, str]]) -> str:
    different = [*dict(values_and_places).items()]
    return "; ".join(f"{value} in {where}" for value, where in different[:_MOST_NAMED])
