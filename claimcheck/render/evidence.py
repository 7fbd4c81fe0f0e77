"""The scores behind a verification, as a page shows them."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import evolve

from claimcheck import limits
from claimcheck.claims.claim import Claim
from claimcheck.claims.computing import with_values
from claimcheck.claims.explaining import in_full
from claimcheck.claims.project import Project
from claimcheck.claims.results import CONSISTENT, OK, RECOMPUTED, RECORDED, Check
from claimcheck.core.check import Judgement
from claimcheck.core.figures import STATISTICS, Figures
from claimcheck.core.formulas import RANK
from claimcheck.core.samples import CHOICES, Reading
from claimcheck.core.units import PERCENT, POINTS, is_physical
from claimcheck.core.verdicts import verdict_of
from claimcheck.errors import ClaimcheckError
from claimcheck.render.checks import computed_text
from claimcheck.render.plots import Contrast
from claimcheck.render.text import figure, percent
from claimcheck.render.view import Carried, Fact, Recomputation, plain_basis

# The scores behind a verification, as a page needs them: comparisons to draw, and means for the browser.


def figures_of(project: Project, claim: Claim | None) -> Figures | None:
    with suppress(ClaimcheckError):
        return project.figures(claim) if claim else None
    return None


def title_of(project: Project, claim: Claim, figures: Figures) -> str:
    settings = evolve(claim.reading, of="diff", better=None).departures()
    title = f"{figures.sample.metric}: {' → '.join(one.name for one in project.systems(claim))}"
    return title + (f" ({', '.join(settings)})" if settings else "")


def _samples(project: Project) -> dict[str, tuple[Claim, Figures]]:
    """Each set of scores that the claims use, once, under a title that says what it is."""
    found: dict[str, tuple[Claim, Figures]] = {}
    for claim in project.claims.good:
        if (figures := figures_of(project, claim)) and not figures.sample.recorded:
            found.setdefault(title_of(project, claim, figures), (claim, figures))
    return found


def contrasts_of(project: Project) -> list[Contrast]:
    contrasts = []
    for title, (claim, figures) in _samples(project).items():
        if not figures.paired:
            continue
        low = high = None
        with suppress(ClaimcheckError):
            low, high = figures.interval()
        verdict = "no verdict" if figures.get("p") is None else verdict_of(figures, project.corrected_p.get(claim))
        decides = all(one.decides(project.claims.deciding_rows) for one in project.systems(claim))
        unit = figures.sample.unit
        scale = unit or ("" if figures.size <= 1 else figures.sample.metric)
        contrasts.append(
            Contrast(
                title,
                unit,
                figures.centre,
                low,
                high,
                verdict + ("" if decides else " (does not decide)"),
                figures.n,
                scale,
                figures.d,
            )
        )
    return contrasts


def _expected(figures: Figures) -> dict[str, float]:
    reading, expected = figures.reading, {"n": figures.n, "mean": figures.centre}
    if figures.paired:
        expected |= zip("ab", figures.summaries, strict=True)
    if (reading.method, reading.level, reading.cluster) == ("normal", 0.95, None) and figures.n > 1:
        expected |= zip(("low", "high"), figures.interval(), strict=True)
    return expected


def carried_of(project: Project) -> Carried:
    rows, columns, left_out = [], dict[bytes, tuple[int, list[float]]](), []
    room, is_cut = limits.EMBEDDED_SCORES, False
    for title, (claim, figures) in _samples(project).items():
        needed = {one.tobytes(): one for one in figures.sample.columns}
        size = sum(len(one) for key, one in needed.items() if key not in columns)
        is_plain = claim.reading.summary == "mean" and not claim.reading.average
        if not is_plain or size > room:
            left_out.append(f"{title}: {'too many scores to carry' if is_plain else 'only plain means are recomputed'}")
            is_cut |= is_plain
            continue
        room -= size
        for key, one in needed.items():
            columns.setdefault(
                key, (len(columns), [int(value) if value.is_integer() else value for value in one.tolist()])
            )
        rows.append(
            Recomputation(title, [columns[one.tobytes()][0] for one in figures.sample.columns], _expected(figures))
        )
        if claim.reading.reduce != "mean":
            left_out.append(f"{title}: its mean is recomputed, but not each query's score from its trials")
        if "low" not in rows[-1].expected and figures.n > 1:
            left_out.append(f"{title}: its mean is recomputed, but not its interval")
    return Carried([values for _, values in columns.values()], rows, left_out, is_cut)


# What a checked number's panel says: whose figure it is, how it is computed, and its own interval.

FIGURES = {
    "value": "the {summary} {metric} of {b}",
    "a": "the {summary} {metric} of {a}, on the queries that it shares with {b}",
    "b": "the {summary} {metric} of {b}, on the queries that it shares with {a}",
    "n": "how many {over} count for {metric} in {runs}",
    "share": "the share of all queries that count for {metric} in {runs}",
    "sum": "the total {metric} of {b}",
    "sd": "the sample deviation (n − 1) of {scores}",
    "diff": "the difference in {summary} {metric}, {b} minus {a}",
    "drop": "the difference in {summary} {metric}, {a} minus {b}",
    "relative": "the relative change in {summary} {metric}, from {a} to {b}",
    "relativeDrop": "the relative fall in {summary} {metric}, from {a} to {b}",
    "ratio": "the ratio of {summary} {metric}, {b} divided by {a}",
    "speedup": "the ratio of {summary} {metric}, {a} divided by {b}",
    "se": "the standard error of {of}",
    "margin": "half the width of the interval of {of}",
    "low": "the lower end of the interval of {of}",
    "high": "the upper end of the interval of {of}",
    "level": "the level of the interval of {of}",
    "p": "the two-sided p-value of {tested}",
    "wins": "how many {over} have a better {metric} with {b} than with {a}",
    "losses": "how many {over} have a worse {metric} with {b} than with {a}",
    "ties": "how many {over} have the same {metric} with {a} and with {b}",
    "verdict": "whether {tested}, can be told from 0",
}
# Why a figure has no interval of its own. Those that describe an interval are shown with that one, by name.
_WITHOUT_INTERVAL = dict.fromkeys(("n", "wins", "losses", "ties"), "this is a count, and not an estimate")
_WITHOUT_INTERVAL |= dict.fromkeys(("share", "sum", "sd", "p"), "such a figure is checked without one")
_OF_AN_INTERVAL = ("se", "margin", "low", "high", "level", "verdict")
# Figures that neither `show` nor `diff` prints.
_ONLY_VERIFIED = (RANK, "share", "sum", "sd", "margin", "level")
_FLAGS = "summary percentile missing over method level cluster of resamples average reduce"
_METHODS = {
    "normal": "± {z} · SE",
    "t": "± t · SE, with Student's t",
    "bootstrap": "by a seeded bootstrap",
    "wilson": "Wilson's score interval",
}
_COMPUTED = {RECOMPUTED: "Recomputed", RECORDED: "Recorded", CONSISTENT: "Gives"}


def _in_words(key: str, runs: Sequence[str], figures: Figures) -> str:
    reading, metric = figures.reading, figures.sample.metric
    summary = "recorded" if figures.sample.recorded else "average" if reading.average else reading.summary
    names = {"a": runs[0], "b": runs[-1], "runs": " and ".join(runs), "metric": metric}
    names |= {"summary": summary, "over": reading.over}
    names |= {
        "of": FIGURES[figures.of].format(**names),
        "tested": FIGURES["diff" if figures.paired else "value"].format(**names),
        "scores": ("each query's {metric}, {b} minus {a}" if figures.paired else "the {metric} of {b}").format(**names),
    }
    remarks = [
        FIGURES[key].format(**names),
        reading.average and f"where each {reading.average} counts equally",
        reading.reduce != "mean" and f"where a query's score is the {reading.reduce} of its trials",
        reading.complement and "with each score taken as 1 − score",
    ]
    return ", ".join(one for one in remarks if one)


def _in_hundredths(values: Sequence[float], judgement: Judgement | None) -> str | None:
    """The values in percent or in points, if the post prints its number so."""
    if not judgement or judgement.factor != 100 or judgement.number.unit not in (PERCENT, POINTS):
        return None
    texts = (f"{100 * one:.2f}" if abs(one) >= 1e-3 else f"{100 * one:.2g}" for one in values)
    return " to ".join(texts) + ("%" if judgement.number.unit == PERCENT else " points")


def _ends(key: str, figures: Figures) -> tuple[float, float]:
    if key not in ("a", "b"):
        return figures.interval("diff" if key == "value" else key)
    own = evolve(figures.sample, columns=(figures.sample.columns[key == "b"],), slacks=())
    return Figures(own, evolve(figures.reading, of="diff")).interval()


def _interval_text(key: str, figures: Figures, judgement: Judgement | None) -> str:
    reading = figures.reading
    if figures.reading.gives_only_p:
        return f"none: the claim's test, {reading.method}, gives only a p-value"
    if reading.summary != "mean" and reading.method != "bootstrap":
        return f"none: a {reading.summary} has one only by bootstrap, and the claim asks for none"
    try:
        ends = _ends(key, figures)
    except ClaimcheckError:
        return "none: these scores are too few for one" if figures.units < 2 else "none: these scores give none"
    unit = f" {figures.sample.unit}" if figures.sample.unit and STATISTICS[key].kind.has_metric_unit else ""
    if judgement and judgement.factor and is_physical(judgement.number.unit):
        ends, unit = (ends[0] * judgement.factor, ends[1] * judgement.factor), f" {judgement.number.unit}"
    span = _in_hundredths(ends, judgement) or " to ".join(map(figure, ends)) + unit
    how = _METHODS[reading.method].format(z="1.96" if reading.level == 0.95 else "z")
    return f"{span} ({percent(reading.level)}, {how}{f', clustered by {reading.cluster}' if reading.cluster else ''})"


def _intervals(check: Check, figures: Figures, judgement: Judgement | None) -> Iterator[Fact]:
    key = str(check.statistic)
    if figures.sample.recorded:
        yield Fact("Interval", "none: a recorded figure has no per-query scores")
    elif key in _OF_AN_INTERVAL:
        of = "diff" if key == "verdict" else figures.of
        text = _interval_text(of, figures, judgement if key != "level" else None)
        yield Fact("Belongs to", f"the interval of {_in_words(of, check.runs, figures)}: {text}")
    elif key in ("value", "a", "b", *CHOICES["of"]):
        yield Fact("Interval", _interval_text(key, figures, judgement))
    else:
        yield Fact("Interval", f"none: {_WITHOUT_INTERVAL.get(key, _WITHOUT_INTERVAL['p'])}")


def _command(claim: Claim, runs: tuple[str, ...], is_recorded: bool) -> str:
    names = [f"./{run}" if run.startswith("-") else run for run in runs]
    if is_recorded:
        return shlex.join(["claimcheck", "show", *names])
    reading, default = claim.reading, Reading()
    options = [
        ("metric", claim.about),
        *(("where", f"{label}={value}") for label, values in reading.where for value in values),
    ]
    for name in _FLAGS.split():
        options += [(name, str(value))] if (value := getattr(reading, name)) != getattr(default, name) else []
    options += [("within", str(claim.within))] if claim.within else []
    flags = [
        word
        for name, value in options
        for word in ([f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value])
    ]
    return shlex.join(["claimcheck", "diff" if len(runs) == 2 else "show", *names, *flags])


def _formula_lines(project: Project, claim: Claim) -> Iterator[Fact]:
    for name, term in claim.terms.items():
        if term.selection:
            words = _in_words(term.statistic, _runs_of(project, term.selection), project.figures(term.selection))
            yield Fact(f"Term {name}", words)
        elif term.printed:
            yield Fact(f"Term {name}", f"{term.printed.text}, as printed; no data is behind it")


def _runs_of(project: Project, claim: Claim) -> list[str]:
    return [one.run.name if claim.measurement else one.name for one in project.systems(claim)]


def _as_printed(check: Check, judgement: Judgement | None) -> str:
    if judgement and judgement.factor and isinstance(check.computed, int | float):
        return in_full(judgement.number, check.computed * judgement.factor)
    return check.given or computed_text(check)


def _computed(check: Check, judgement: Judgement | None) -> str:
    is_sized = check.n and check.statistic not in ("n", "level")
    return _as_printed(check, judgement) + (f", n = {check.n:,}" if is_sized else "")


def query_panel(check: Check, judgement: Judgement | None, claim: Claim | None) -> Iterator[Fact]:
    assert check.query and claim
    if isinstance(check.computed, int | float):
        yield Fact(
            "Gives", ("false", "true")[int(check.computed)] if claim.is_statement else _as_printed(check, judgement)
        )
    yield Fact("Query", check.query, is_command=True)
    yield from (Fact("Table", one, is_command=True) for one in check.derivations)
    lines = {"Files": ", ".join(check.files), "With": ", ".join(check.settings), "Note": check.note}
    yield from (Fact(label, text) for label, text in lines.items() if text)
    yield from (Fact("Warning", warning) for warning in check.warnings)
    yield Fact("Command", shlex.join(["claimcheck", "query", with_values(claim)]), is_command=True)


def panel_of(project: Project, claim: Claim, check: Check, judgement: Judgement | None) -> Iterator[Fact]:
    """For a check whose figure could be computed."""
    key, figures = str(check.statistic), None if claim.formula else project.figures(claim)
    words = _in_words("value" if key == RANK else key, check.runs, figures) if figures else f"the formula {claim.about}"
    yield Fact("Figure", f"the rank of {words}" if key == RANK else words)
    yield from _formula_lines(project, claim)
    yield Fact(_COMPUTED[plain_basis(check.basis)], _computed(check, judgement))
    yield from [Fact("Decided by", check.detail)] if key == "verdict" and check.status == OK else []
    if figures and key != RANK:
        yield from _intervals(check, figures, judgement)
    else:
        yield Fact("Interval", f"none: a {RANK if key == RANK else 'formula'} is checked without one")
    yield from [Fact("With", ", ".join(check.settings))] if check.settings else []
    yield from (Fact("Warning", warning) for warning in check.warnings)
    command = "claimcheck verify"
    if figures and key not in _ONLY_VERIFIED and not (claim.reading.complement or claim.family):
        own = evolve(claim, reading=evolve(claim.reading, of=key)) if key in CHOICES["of"] else claim
        command = (
            _command(own, check.runs, figures.sample.recorded)
            if not (figures.sample.recorded and key != "value")
            else command
        )
    yield Fact("Command", command, is_command=True)
