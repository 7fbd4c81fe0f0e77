"""A figure's place among others."""

import re
from collections.abc import Mapping

from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import conversion
from claimcheck.errors import ClaimcheckError

# The one key that is no figure of a sample.
RANK = "rank"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def in_digits(rank: str) -> str:
    """2 for "second", "2nd" and "#2"."""
    word = rank.strip().casefold()
    return str(ORDINALS.index(word) + 1) if word in ORDINALS else re.sub(r"^#|(?<=\d)(?:st|nd|rd|th)$", "", word)


def lead(own: Quantity, other: Quantity, name: str) -> float:
    """How far `other` lies above `own`, in the unit of `own`; 0 if they are equal."""
    factor = conversion(other.unit, own.unit)
    unitless = other if other.unit is None else own
    if factor is None or (None in (own.unit, other.unit) and factor != 1 and not unitless.fraction):
        units = " and ".join(one.unit or "no unit" for one in (own, other))
        raise ClaimcheckError(f"figures in {units} cannot be ranked (see '{name}'); give them one unit with --unit")
    gap = other.value * factor - own.value
    if abs(gap) <= own.noise + other.noise * factor:
        return 0.0
    if abs(gap) < own.slack + other.slack * factor:
        raise ClaimcheckError(f"the figures are rounded too far to tell the order beside '{name}'; import more digits")
    return gap


def rank_of(own: Quantity, others: Mapping[str, Quantity], direction: int) -> Quantity:
    """One more than the number of figures that are better, so that equal ones share a rank: 1, 2, 2, 4."""
    return Quantity(1 + sum(direction * lead(own, one, name) > 0 for name, one in others.items()), Kind.COUNT)
