"""What each piece of evidence is worth, and how much settles a number. No feature looks at the number's value."""

from typing import NamedTuple

# Texts near a number, each with how much it counts there.
Scope = tuple[tuple[str, float], ...]


class Scopes(NamedTuple):
    """How much a name counts where it stands, from 1 in a number's own labels or clause."""

    label: float = 1.0
    taught: float = 1.0
    setting: float = 0.7
    corner: float = 0.3
    neighbour: float = 0.5
    caption: float = 0.55
    sentence: float = 0.85
    later: float = 0.75
    cell: float = 0.6
    paragraph: float = 0.35
    heading: float = 0.45
    title: float = 0.15


class Weights(NamedTuple):
    """Natural logarithms of odds."""

    # For a coordinate that is named in full, on top of what it costs to pick it among its rivals; and for each word.
    metric: float = 2.5
    label: float = 2.0
    origin: float = 1.0
    summary: float = 1.0
    word: float = 2.0
    # The part of its worth that a name has for choosing a file and a metric, if only the neighbours give it.
    hearsay: float = 0.45
    # For a measure in the number's unit of time or size; against one that has none, or is of another magnitude.
    unit: float = 1.5
    magnitude: float = 4.0
    # For the summary, such as a percentile, that a number's own clause names.
    said_summary: float = 2.5
    # For the very group that the other numbers of a cell or a row are about.
    same_group: float = 4.0
    # The part of its worth that a name keeps where the words that it has are all of a rival's name.
    part_of_name: float = 0.4
    # The power by which a name's worth falls where a rival's stands nearer.
    nearer: float = 3.0
    # A row such as "Overall", for the fact that takes all groups together.
    overall: float = 5.0
    # Against: each label that a fact selects by, files pooled, and groups picked by their own scores.
    selecting: float = 1.0
    pooling: float = 1.5
    by_score: float = 2.0
    word_rate: float = 2.0
    unusual_sheet: float = 3.0
    files: float = 0.5
    # For "none of these files", against all facts unnamed; and for "none of this column's facts", against one.
    no_fact: float = 3.0
    no_member: float = 1.0
    # Against each dimension that a line varies, and against a fact that another cell of the line has taken.
    varying: float = 1.0
    taken: float = 3.0
    # For a line that follows from others: all formulas of a kind that its label suggests or not, and a plain total.
    usual_formula: float = 1.0
    cued_formula: float = 0.3
    uncued_formula: float = -4.0
    total: float = 2.0
    # For a cell beside one that the sentence repeats too, and for "none of the post's cells".
    beside_repeat: float = 2.0
    no_cell: float = 3.0
    # The part of its worth that a name has in a sentence, whose words are about more than one number.
    in_prose: float = 0.7
    # Against a test or an interval that is not the usual one.
    other_method: float = 1.5


class Thresholds(NamedTuple):
    """Shares of the odds that a number's candidates have before its value is looked at."""

    settled: float = 0.8
    # An ok needs this many times the chance that an unrelated figure fits, but never under `few` or over `enough`.
    over_luck: float = 5.0
    few: float = 0.001
    enough: float = 0.35
    # The same for a repeat of a cell.
    over_repeat: float = 2.0
    # What the other cells of a line must add to the odds of its template, as a logarithm, before one can FAIL.
    line_support: float = 5.0
    outweighs: float = 3.0
    doubtful: float = 0.3
    # How often a number is taken to be wrong.
    wrong: float = 0.05


SCOPES, WEIGHTS, THRESHOLDS = Scopes(), Weights(), Thresholds()
