"""A claims file on disk, opened to be changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from attrs import evolve, field, frozen

from claimcheck.claims.assertions import Entry
from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import Project, ProjectOptions, project_in, read_claims_text
from claimcheck.claims.verification import Examination, examine
from claimcheck.errors import ClaimcheckError
from claimcheck.io.folders import DiskFolder, exists
from claimcheck.io.jsonedit import replace_items, set_member
from claimcheck.io.opening import open_folder
from claimcheck.io.reading import PathLike, is_url
from claimcheck.io.strictjson import TypedFloat, parse_json
from claimcheck.io.writing import locked

NEW_FILE = '{\n  "format": 1,\n  "strict": true,\n  "claims": []\n}\n'


@frozen
class Editable:
    project: Project
    folder: DiskFolder
    path: Path
    text: str
    encoding: str
    is_new: bool
    _examinations: dict[str, Examination] = field(factory=dict, init=False)

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode()

    def revised(self, text: str) -> "Editable":
        """With another text, which is not saved yet."""
        claims = parse_claims(text.lstrip("\ufeff"), self.project.claims.name)
        return evolve(self, text=text, project=self.project.with_claims(claims))

    def entries(self, key: str) -> list[Entry]:
        return list(parse_json(self.text.lstrip("\ufeff"), self.project.claims.name, floats=TypedFloat).get(key, ()))

    def replacing(self, key: str, items: Mapping[int, Sequence[Entry]]) -> "Editable":
        text = self.text
        for index in sorted(items, reverse=True):
            text = replace_items(text, key, [index], items[index])
        return self.revised(text) if items else self

    def naming(self, names: Mapping[str, Entry]) -> "Editable":
        return self.revised(set_member(self.text, "names", {**self.project.claims.names, **names})) if names else self

    def examined(self, post: str) -> Examination:
        """One post with its claims, and those that share a family with them."""
        claims = self.project.claims
        names = {post, *(one for one in claims.posts if self.project.known_as(one) == post)}
        families = {one.family for one in claims.good if names & {*one.post}} - {None}
        own = tuple(one for one in claims.claims if names & {*one.post} or getattr(one, "family", None) in families)
        if post not in self._examinations:
            alone = evolve(claims, claims=own, pins={}, listed_posts=(post,))
            self._examinations[post] = examine(self.project.with_claims(alone))
        return self._examinations[post]


@contextmanager
def editing(where: PathLike, options: ProjectOptions, writes: bool, create: bool = False) -> Iterator[Editable]:
    """The project, locked against other writers if this one `writes`."""
    remote = ClaimcheckError(f"{where}: only a claims file on disk can be changed; download or unpack it first")
    if is_url(str(where)):
        raise remote
    folder, name = open_folder(where, options.get("root"))
    if not isinstance(folder, DiskFolder):
        raise remote
    with locked(folder.path) if writes and exists(folder.path) else nullcontext():
        is_new = create and name.endswith(".json") and not exists(folder.path / name)
        text, encoding = (NEW_FILE, "utf-8") if is_new else read_claims_text(folder, name)
        project = project_in(folder, parse_claims(text.lstrip("\ufeff"), folder.shown(name)), options)
        yield Editable(project, folder, folder.locate(name), text, encoding, is_new)
