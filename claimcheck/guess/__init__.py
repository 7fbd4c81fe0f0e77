"""All that guesses what a number of a post is meant to be. `verify` never loads it."""
