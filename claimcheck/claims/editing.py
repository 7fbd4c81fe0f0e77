"""A claims file on disk, opened to be changed."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import Project, ProjectOptions, project_in, read_claims_text
from claimcheck.claims.quoting import Entry
from claimcheck.claims.verification import Examination, examine
from claimcheck.data.tracking import Tracked, difference_between, save_options
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.importers.importing import Imported, ImportOptions
from claimcheck.io.files import PathLike, is_url, locked, write_files
from claimcheck.io.folders import DiskFolder, exists
from claimcheck.io.jsontext import (
    TypedFloat,
    apply_edits,
    parse_json,
    replace_items,
    set_inner_member,
    set_member,
    value_spans,
)
from claimcheck.io.repositories import open_folder
from claimcheck.runs.catalog import RUNS_FOLDER, split_reference
from claimcheck.runs.file import format_run
from claimcheck.runs.run import KEY_VARIABLE, Run, fingerprint, read_key
from claimcheck.runs.saving import build_run, check_name, merge, summary_of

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

    def renaming(self, runs: Mapping[str, str]) -> "Editable":
        """With these runs renamed wherever the file names them. A pin keeps its SHA-256."""
        edits, pins = [], self.project.claims.pins
        for path, (start, end) in value_spans(self.text).items():
            is_run = len(path) > 2 and (path[-1] in ("run", "a", "b") or path[-2] == "among")
            old = json.loads(self.text[start:end]) if is_run and {"published", "where"}.isdisjoint(path) else None
            if isinstance(old, str) and (name := split_reference(old)[0]) in runs:
                edits.append((start, end, json.dumps(runs[name] + old[len(name) :], ensure_ascii=False)))
        text, renamed = apply_edits(self.text, edits), {runs.get(name, name): pin for name, pin in pins.items()}
        return self.revised(set_member(text, "runs", renamed) if pins.keys() & runs else text)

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


# Saving the runs that a claims file tracks, and adding files to those.

# The options that say where and how to save, and so are no part of an entry.
_OF_SAVING = ("runs", "force", "key_file")


def save_tracked(claims: PathLike, options: ImportOptions) -> Imported:
    for key in (key for key in options if key not in _OF_SAVING):
        raise ClaimcheckError(f"with no file, import reads as the claims file says; leave out the option '{key}'")
    with _editing(claims, options, create=True) as file:
        if not any(one.importing is not None for one in file.project.claims.data):
            raise ClaimcheckError(
                f"{file.project.claims.name}: tracks no files; name some, as in 'claimcheck import FILE --name NAME'"
            )
        return _save(file, file.project.tables.catalog().tracked, options, replaces=True)


def start_tracking(data: Any, name: str, claims: PathLike, options: ImportOptions) -> Imported:
    check_name(name)
    if unknown := options.keys() - ImportOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    given = [data] if isinstance(data, str | os.PathLike) or hasattr(data, "columns") else list(data)
    if not given or not all(isinstance(one, str | os.PathLike) and one != "-" for one in given):
        raise ClaimcheckError("--track follows files on disk; save the data as a file, and name that")
    reading = {key: value for key, value in options.items() if key not in _OF_SAVING and value}
    reading = json.loads(json.dumps(reading, default=str))
    with _editing(claims, options, create=True) as saved:
        files = [Path(os.path.relpath(one, saved.folder.path)).as_posix() for one in given]
        old = next((one for one in saved.project.claims.data if one.name == name), None)
        is_more = bool(old and not options.get("force") and not (old.files and set(old.files) <= set(files)))
        if old and is_more:
            if not old.files or old.importing != reading:
                raise ClaimcheckError(
                    f"{saved.project.claims.name}: has a table '{name}' that is read in another way; "
                    "use another --name, or replace it with --force"
                )
            files = list(dict.fromkeys([*old.files, *files]))
        entry = {"files": files if files[1:] else files[0], "import": reading}
        file = saved.revised(set_inner_member(saved.text, "data", name, entry))
        own = [one for one in file.project.tables.catalog().tracked if one.entry.name == name]
        has_grown = bool(old and set(old.files) < set(files))
        return _save(file, own, options, has_grown or bool(options.get("force")), writes_claims=True)


def _editing(claims: PathLike, options: ImportOptions, create: bool) -> AbstractContextManager[Editable]:
    """Where the runs lie beside the claims file, the lock on them is its lock too."""
    folder, runs = getattr(open_folder(claims)[0], "path", None), options.get("runs")
    is_beside = folder is not None and runs is not None and Path(runs).resolve() == folder.resolve()
    return editing(claims, {"runs": runs}, writes=not is_beside, create=create)


def _save(
    file: Editable, entries: Sequence[Tracked], options: ImportOptions, replaces: bool, writes_claims: bool = False
) -> Imported:
    folder, key = Path(options.get("runs") or file.folder.path / RUNS_FOLDER), read_key(options.get("key_file"))
    with closing(file.project.tables):
        read = [entry.read() for entry in entries]
    notes = [note for one in read for note in one.notes]
    with locked(folder):
        runs: dict[str, Run] = {}
        for entry in entries:
            for name, batch in entry.batches().items():
                saved = entry.saved(name)
                if name in runs:
                    raise ClaimcheckError(f"two tables under 'data' make the run '{name}'; rename one")
                own: Mapping[str, Any] = {"id_length": saved.ids.length} if saved else {}
                runs[name] = build_run(batch, {**own, **save_options(entry.entry)}, key)  # type: ignore[typeddict-item]
                if saved and not options.get("force"):
                    _check_replaceable(saved, runs[name], key, replaces)
        gone = [name for entry in entries for name in entry.left_over() if name not in runs] if replaces else []
        files = {folder / f"{name}.json": format_run(run) for name, run in runs.items()}
        write_files(files | ({file.path: file.encoded(file.text)} if writes_claims else {}))
        for name in gone:
            (folder / f"{name}.json").unlink()
    notes += [f"removed {listing(gone)}, which the files no longer give"] if gone else []
    if writes_claims:
        notes.append(
            f"{file.project.claims.name} now tracks the files: when they change, verify FAILs "
            "until 'claimcheck import' saves the runs afresh"
        )
    saved_runs = (summary_of(run, *written, ()) for run, written in zip(runs.values(), files.items(), strict=True))
    return Imported(tuple(one for own in read for one in own.files), tuple(saved_runs), tuple(notes))


def _check_replaceable(saved: Run, fresh: Run, key: bytes | None, replaces: bool) -> None:
    """Without the key, private ids would be saved in a form that can be guessed."""
    if saved.ids.key != fingerprint(key):
        had = "no" if not saved.ids.key else "another" if key else "a"
        raise ClaimcheckError(
            f"{saved.file}: its ids were made with {had} key; give the same by --key-file or ${KEY_VARIABLE}, "
            "or change it with --force"
        )
    if not replaces and (difference := difference_between(merge(saved, fresh, force=False)[0], fresh)):
        raise ClaimcheckError(
            f"{saved.file}: a tracked run is what its files give, and no more, but {difference}; "
            "use another --name, or replace it with --force"
        )


def in_one_post(entries: Sequence[Entry], index: int, new: list[Entry], name: str) -> list[Entry]:
    """An entry that serves several posts stays as it is for the others."""
    old, ids = entries[index], {entry.get("id") for entry in entries if isinstance(entry, dict)}
    others = [one for one in old["post"] if one.removeprefix("./") != name] if isinstance(old.get("post"), list) else []
    free = ({"id": own} for at in count(2) if (own := f"{old['id']}-{at}") not in ids) if "id" in old else iter(())
    return [old | {"post": others}, *(entry | {"post": name} | next(free, {}) for entry in new)] if others else new
