"""A project's own files as tables, the queries on them, and the runs that follow them."""
