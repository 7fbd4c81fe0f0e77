"""Why a number passes. Nothing here reads a file or guesses what a sentence means.

Read in this order:

1. check.py: the one function that takes a printed number and a figure to ok, FAIL or error.
2. rounding.py: `Quantity`, a figure with all that is uncertain about it, and the rule by which it rounds to a number.
3. meaning.py: the unit, sign and bound that a number takes from what stands around it.
4. `STATISTICS`, at the end of figures.py, and `CHANGES` in formulas.py: each figure that can be claimed.
5. verdicts.py: when a difference is significant.

The rest is looked up from those. samples.py has the scores and a claim's options, estimates.py the standard errors and
tests, and formulas.py what is made of several figures. grammar.py reads a number as it is printed, with the spellings
in units.py and markup.py. results.py is the base of what the library returns.
"""
