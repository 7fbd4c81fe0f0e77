"""A post that is ready to be searched."""

from collections.abc import Callable

from claimcheck.posts.captions import leads_of
from claimcheck.posts.loading import parse_post
from claimcheck.posts.quotes import Finder
from claimcheck.posts.tables import Grid


class OpenPost:
    def __init__(self, data: bytes, name: str, decimal: str, read: Callable[[str], bytes] | None = None) -> None:
        self.post = parse_post(data, name, decimal, read)
        self.finder = Finder(self.post)
        self.grids = [Grid(table, self.post, lead) for table, lead in leads_of(self.post).items()]
