"""Why a number passes. Nothing here reads a file or guesses what a sentence means.

Read these three, in this order:

1. check.py: the one function that takes a printed number and a figure to ok, FAIL or error.
2. rounding.py: `Quantity`, a figure with all that is uncertain about it, and the rule by which it rounds to a number.
3. `Claimed` in meaning.py: the unit, sign and bound that a number has in its post, with which it goes to the check.

Look the rest up as needed. `STATISTICS` in figures.py declares each figure, estimates.py has the standard errors and
tests, formulas.py the changes, formulas and ranks, and verdicts.py says when a difference is significant. samples.py
has the scores and a claim's options. grammar.py reads a number as it is printed, with the spellings in units.py and
markup.py. rows.py is the base of what the library returns.

The inputs come from outside: runs/sampling.py pairs the scores, and claims/locating.py finds a claim's numbers.
claims/checking.py brings the two here, and gives a claim the worst status that any of its numbers got.
"""
