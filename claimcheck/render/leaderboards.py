"""A leaderboard as text, Markdown, LaTeX, CSV or a forest plot."""

import csv
import io
from itertools import groupby

import numpy as np

from claimcheck.commands.table import Leaderboard
from claimcheck.core.verdicts import INCONCLUSIVE
from claimcheck.errors import count, listing
from claimcheck.leaderboard.layout import LONGEST_FLOAT, NOT_TOLD_APART, is_number, level_sentence
from claimcheck.leaderboard.ranking import BEST, Standing
from claimcheck.posts.escaping import in_spreadsheet
from claimcheck.render.plots import Contrast, forest_plot
from claimcheck.render.text import Text, figure

# A leaderboard of many systems can have a remark on each.
_SHOWN_NOTES = 12
_UNROUNDED = ("p", "p_best")


def leaderboard_text(text: Text, result: Leaderboard, layout: str, digits: int | None) -> None:
    if layout == "text":
        _plain(text, result)
    elif layout == "csv":
        text.add(*_csv(result, digits).splitlines())
    elif layout == "svg":
        plot = forest_plot(_contrasts(result), standalone=True)
        text.add(*plot.encode("ascii", "xmlcharrefreplace").decode().splitlines())
    else:
        text.add(*(result.latex() if layout == "latex" else result.markdown()).splitlines())
    if layout == "latex" and len(result.sheet.lines) > LONGEST_FLOAT:
        text.note(["the table is too long for one page, and needs \\usepackage{longtable}"])
    if written := result.written:
        done = (
            f"{'renewed' if written.renewed else 'added'} the table '{written.name}' at {written.post}:{written.line}, "
            f"with {count(written.checks, 'check')} in {written.claims}"
        )
        text.add("", done) if layout == "text" else text.note([done])
    hidden = len(result.notes) - _SHOWN_NOTES
    # The last are about the post.
    text.note(result.notes[-_SHOWN_NOTES:])
    text.note([f"{hidden:,} more notes are in --json"] if hidden > 0 else [])


def _contests(result: Leaderboard) -> list[list[Standing]]:
    def key(one: Standing) -> tuple[int, str]:
        return result.metrics.index(one.metric), one.group or ""

    return [
        sorted(own, key=lambda one: one.rank or -one.value)
        for _, own in groupby(sorted(result.standings, key=key), key)
    ]


def _about(result: Leaderboard, one: Standing) -> str:
    return one.metric + ("" if one.group is None else f", {result.by}={one.group}")


def _plain(text: Text, result: Leaderboard) -> None:
    sheet = result.sheet
    labels = [*filter(None, [sheet.by]), "System"]
    headers = ["".join(one) for one in (*labels, *(column.header for column in sheet.columns))]
    rows = [[*line.names, *(cell.text for cell in line.cells)] for line in sheet.lines]
    text.add("".join(sheet.title), "")
    text.table(headers, rows, [at for at, one in enumerate(sheet.columns, len(labels)) if is_number(one.role)])
    text.gap()
    for contest in _contests(result):
        tests = sum(one.p_best is not None for one in result.standings if one.metric == contest[0].metric)
        if contest[0].vs_best == BEST and any(one.p_best is not None for one in contest):
            close = [one.system for one in contest if one.vs_best == INCONCLUSIVE]
            rest = f"{NOT_TOLD_APART} from it: {listing(close, 12)}" if close else "all that were tested differ from it"
            corrected = f" (Holm, {count(tests, 'comparison')})" if tests > 1 else ""
            text.add(f"{_about(result, contest[0])}: {contest[0].system} is best; {rest}{corrected}")
    text.add(level_sentence(sheet) or "There are no intervals.")


def _csv(result: Leaderboard, digits: int | None) -> str:
    def cell(key: str, value: object) -> object:
        if isinstance(value, float) and digits is not None and key not in _UNROUNDED:
            return f"{value:.{digits}f}"
        return in_spreadsheet(value) if isinstance(value, str) else value

    records, stream = result.records(), io.StringIO()
    keys = [key for key in records[0] if any(one[key] is not None for one in records)]
    csv.writer(stream, lineterminator="\n").writerows(
        [keys, *([cell(key, one[key]) for key in keys] for one in records)]
    )
    return stream.getvalue()


def _contrasts(result: Leaderboard) -> list[Contrast]:
    """Each system against the baseline, or else against the best."""
    contrasts = []
    for contest in _contests(result):
        about, has_baseline = _about(result, contest[0]), any(one.system == result.against for one in contest)
        reference = result.against if has_baseline else contest[0].system
        for one in contest:
            change, low, high, word = (
                (one.diff, one.diff_low, one.diff_high, one.verdict)
                if has_baseline
                else (one.gap, one.gap_low, one.gap_high, one.vs_best)
            )
            if one.system == reference or change is not None:
                word = NOT_TOLD_APART if word == INCONCLUSIVE else word or "no verdict"
                against = "" if one.system == reference else f", against {reference}"
                title = f"{one.system}: {about} {figure(one.value)}{against}"
                contrasts.append(
                    Contrast(title, one.unit, change or 0, low, high, word, one.n or 0, about, np.empty(0))
                )
    return contrasts
