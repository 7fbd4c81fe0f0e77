"""The claims of a sheet: for each group one on its figures and one on its words, and one for the level."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve, fields

from claimcheck.core.reading import Reading
from claimcheck.leaderboard.layout import PrintedCell, PrintedColumn, PrintedRow, Role, Sheet
from claimcheck.leaderboard.markup import Markup, as_label
from claimcheck.leaderboard.model import BEST, Contest
from claimcheck.leaderboard.ranking import Standings

Entry = dict[str, Any]


def is_part(entry_id: object, table_id: str) -> bool:
    return isinstance(entry_id, str) and (entry_id == table_id or entry_id.startswith(f"{table_id} / "))


class SheetClaims:
    def __init__(self, ranking: Standings, sheet: Sheet, markup: Markup, post: str, table_id: str) -> None:
        self._ranking, self._sheet, self._markup, self._post, self._id = ranking, sheet, markup, post, table_id

    def entries(self) -> Iterator[Entry]:
        for group in self._ranking.groups:
            if lines := [line for line in self._sheet.lines if line.group == group]:
                yield (table := self._table(group, lines))
                yield from self._words(table, lines)
        if self._sheet.level:
            sentence, level = self._sheet.level
            contest = next(one for one in self._ranking.contests if not one.is_recorded)
            yield {
                "id": f"{self._id} / level",
                "post": self._post,
                "run": self._run(contest.top.system),
                **self._selection(contest, self._ranking.question.own_reading),
                "quote": sentence.removesuffix("."),
                "published": {"level": level},
            }

    def uncovered(self) -> Iterator[Entry]:
        """A rank that rounded scores leave open is printed as computed, and counted as not covered."""
        for line in self._sheet.lines:
            if line.cells[0].numbers and not self._is_claimed(line, 0):
                yield {
                    "id": f"{self._id} / rank of {self._label(line)}",
                    "post": self._post,
                    "row": self._label(line),
                    "column": self._markup.seen(self._sheet.columns[0].header),
                    "reason": "the scores are rounded too far to tell this rank from the next",
                }

    def _is_claimed(self, line: PrintedRow, at: int) -> bool:
        cell, column = line.cells[at], self._sheet.columns[at]
        is_open = column.role is Role.RANK and any(
            line.system in one.open_ranks for one in self._ranking.in_group(line.group) if one.metric == column.metric
        )
        return bool(cell.numbers or cell.verdict) and not is_open

    def _run(self, name: str) -> str:
        return self._ranking.question.systems[name].name

    def _label(self, line: PrintedRow) -> str:
        return " / ".join(self._markup.seen(as_label(one)) for one in line.names)

    def _table(self, group: str | None, lines: list[PrintedRow]) -> Entry:
        contests = {one.metric: one for one in self._ranking.in_group(group)}
        columns: Entry = {}
        published: dict[str, Entry] = {self._label(line): {} for line in lines}
        for at, column in enumerate(self._sheet.columns):
            if claimed := [line for line in lines if self._is_claimed(line, at)]:
                label = self._markup.seen(column.header)
                columns[label] = self._column(column, contests[column.metric], claimed[0].cells[at])
                for line in claimed:
                    published[self._label(line)][label] = _published(line.cells[at])
        is_bold = any(cell.is_bold for line in lines for cell in line.cells)
        return {
            "id": self._id if group is None else f"{self._id} / {self._sheet.by}={group}",
            "note": "Written by 'claimcheck table --into', which also renews it.",
            "post": self._post,
            "table": {
                "caption": self._markup.seen(self._sheet.title),
                "rows": {self._label(line): {"run": self._run(line.system)} for line in lines},
                "columns": columns,
                **({"bold": "best"} if is_bold else {}),
            },
            "published": published,
        }

    def _words(self, table: Entry, lines: list[PrintedRow]) -> Iterator[Entry]:
        """The cells of verdicts that hold another word, such as "best". Each is claimed as a rank or an n."""
        contests = {one.metric: one for one in self._ranking.in_group(lines[0].group)}
        columns, published = dict[str, Entry](), dict[str, Entry]()
        for at, column in enumerate(self._sheet.columns):
            if column.role not in (Role.VS_BEST, Role.VS_BASELINE) or not (contest := contests.get(column.metric)):
                continue
            label, selection = self._markup.seen(column.header), self._selection(contest, self._counting)
            for line in (one for one in lines if one.system in contest.standings and not one.cells[at].verdict):
                word, own = line.cells[at].text, columns.setdefault(label, selection)
                is_ranked = word == BEST and line.system not in contest.open_ranks and len(contest.standings) > 1
                own |= {"among": sorted(map(self._run, contest.standings))} if is_ranked else {}
                figure = {"rank": "1"} if is_ranked else {"n": str(contest.standings[line.system].n)}
                published.setdefault(self._label(line), {})[label] = figure | {"quote": word}
        if published:
            rows = {label: table["table"]["rows"][label] for label in published}
            place = {"caption": table["table"]["caption"], "rows": rows, "columns": columns}
            yield {"id": f"{table['id']} / words", "post": self._post, "table": place, "published": published}

    @property
    def _counting(self) -> Reading:
        """The table's reading, without what only an interval needs."""
        own = self._ranking.question.reading
        cluster = own.cluster if own.cluster == own.average else None
        return evolve(own, method="normal", level=Reading().level, resamples=Reading().resamples, cluster=cluster)

    def _column(self, column: PrintedColumn, contest: Contest, cell: PrintedCell) -> Entry:
        question, role = self._ranking.question, column.role
        if role in (Role.VS_BEST, Role.VS_BASELINE):
            reference, kind = (contest.top.system, "best") if role is Role.VS_BEST else (question.against, "baseline")
            family = f"{self._id} / {contest.metric} vs {kind}"
            return self._selection(contest, question.test_reading) | {"a": self._run(str(reference)), "family": family}
        own = self._selection(contest, question.change_reading if role is Role.CHANGE else question.own_reading)
        own |= {"a": self._run(str(question.against))} if role is Role.CHANGE else {}
        key = next(iter(cell.numbers))
        if "low" in cell.numbers:
            return own | {"quote": f"{{{key}}} {self._sheet.interval}"}
        own |= {} if key == "value" else {"statistic": key}
        return own | ({"among": sorted(map(self._run, contest.standings))} if role is Role.RANK else {})

    def _selection(self, contest: Contest, reading: Reading) -> Entry:
        """The fields that make a claim read the scores as the table did."""
        reading = self._ranking.reading_in(reading, contest)
        entry: Entry = {"measurement" if contest.is_recorded else "metric": contest.metric}
        for option in fields(Reading):
            if option.name != "same_judgments" and (value := getattr(reading, option.name)) != option.default:
                entry[option.name] = value
        if reading.where:
            entry["where"] = {label: one[0] if len(one) == 1 else list(one) for label, one in reading.where}
        # Unsaid, a score that a rerun loses is an error, and does not leave the mean quietly.
        if reading.missing == "skip" and not contest.has_gaps:
            del entry["missing"]
        return entry | ({} if contest.is_direction_shared else {"better": contest.better})


def _published(cell: PrintedCell) -> object:
    if cell.verdict:
        return {"verdict": cell.verdict, "quote": cell.text}
    return dict(cell.numbers) if len(cell.numbers) > 1 else cell.text
