"""The one exception that callers handle, and the wording that its messages share."""

from collections.abc import Iterable


class ClaimcheckError(Exception):
    """Something could not be read or checked. Each of `problems` names the file, the place and a remedy.

    Example:
        try:
            claimcheck.verify("claims.json")
        except claimcheck.ClaimcheckError as error:
            print(error)
    """

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class Absent(ClaimcheckError):
    """A file is not there."""


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _short_name(name: str) -> str:
    """A path keeps its end, where the file's name is."""
    return shorten(name[::-1])[::-1] if "/" in name and " " not in name else shorten(name)


def listing(names: Iterable[object], most: int = 8) -> str:
    every = list(names)
    shown = ", ".join(_short_name(str(name)) for name in every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def count_queries(number: int) -> str:
    return count(number, "query", "queries")


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The remedy for a name that does not exist: the nearest one, or else those there are."""
    import difflib

    by_fold = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(wrong.casefold()[:200], by_fold, n=1):
        return f"did you mean '{by_fold[near[0]]}'?"
    return f"use one of: {listing(by_fold.values(), 12)}" if by_fold else "there are none"
