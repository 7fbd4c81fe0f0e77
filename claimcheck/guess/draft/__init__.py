"""What was matched, as entries of a claims file; and those entries after an edit of the post."""
