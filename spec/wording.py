"""Counts and lists of names, as messages write them."""


def counted(number: int, noun: str) -> str:
    """As in `1 trial` and `1,200 trials`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: list[str], most: int = 12) -> str:
    """As in `a, b and 3 more`."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
