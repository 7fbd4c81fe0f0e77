"""Bold means best: among the cells of one metric, a bold one must not be beaten."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim
from claimcheck.claims.computing import direction_of
from claimcheck.claims.explaining import true_value
from claimcheck.claims.locating import Located, Sighting
from claimcheck.claims.project import Project
from claimcheck.claims.results import ERROR, FAIL, OK
from claimcheck.core.check import Judgement
from claimcheck.core.estimates import NOISE
from claimcheck.core.rounding import Kind, Quantity, matches
from claimcheck.core.units import conversion
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.posts.post import BOLD
from claimcheck.posts.tables import Grid

# For the figures that rank systems: whether a higher one goes with higher scores. More wins are always better.
_RISES = {"value": 1, "a": 1, "b": 1, "sum": 1, "diff": 1, "relative": 1, "ratio": 1}
_RISES |= {"drop": -1, "relativeDrop": -1, "speedup": -1}


class Entrant(NamedTuple):
    """A cell that competes, with the figure that it competes by."""

    finding: Finding
    sighting: Sighting
    judgement: Judgement
    quantity: Quantity

    def value_in(self, unit: str | None) -> float:
        return self.quantity.value * (conversion(self.quantity.unit, unit) or 1)


def _ranked_key(finding: Finding) -> str:
    return "value" if finding.check.query else str(finding.check.statistic)


def _contests(findings: Sequence[Finding], located: Mapping[Claim, Located]) -> list[list[Entrant]]:
    """The cells that compete, where one of them is in bold."""
    contests: dict[object, list[Entrant]] = defaultdict(list)
    entered: set[Claim] = set()
    for finding in findings:
        claim, key = finding.claim, _ranked_key(finding)
        if (
            claim
            and claim.cell
            and claim.cell.table.bold
            and claim not in entered
            and key in (*_RISES, "wins", "losses")
        ):
            entered.add(claim)  # of several numbers in a cell, the first stands for it
            grids = {cell.block: grid for _, grid, cell in located.get(claim, Located()).cells}
            for sighting, judgement in finding.sightings:
                if judgement and finding.quantity:
                    contests[grids[sighting.number.block], claim.cell.table, claim.cell.contest, key].append(
                        Entrant(finding, sighting, judgement, finding.quantity)
                    )
    wholes = {
        one.claim: one.check.computed
        for one in findings
        if one.claim in entered
        and one.claim
        and re.match(rf"\{{\w+\}}\s*(?:/|of)\s*\{{{re.escape(str(one.check.statistic))}\}}", one.claim.quote or "")
    }
    return [_as_shares(own, wholes) for own in contests.values() if any(one.sighting.number.is_bold for one in own)]


def check_bold(
    project: Project, findings: Sequence[Finding], located: Mapping[Claim, Located]
) -> tuple[list[Finding], list[str]]:
    """The bold marks that are not in order, and warnings for those that could not be checked."""
    contests = _contests(findings, located)
    wrong = [one for entrants in contests for one in _judge_contest(project, entrants)]
    return wrong, list(_unranked(findings, located, contests))


def _as_shares(entrants: list[Entrant], wholes: Mapping[Claim, object]) -> list[Entrant]:
    """9/10 is more than 20/100. Counts out of different wholes compete as shares."""
    sizes = [wholes.get(finding.claim) if finding.claim else None for finding, *_ in entrants]
    counts = [size for size in sizes if isinstance(size, int | float) and size >= 1 and size == int(size)]
    if len(counts) < len(sizes) or len(set(counts)) == 1:
        return entrants
    return [
        one._replace(quantity=Quantity(one.quantity.value / size, Kind.SHARE, noise=NOISE))
        for one, size in zip(entrants, counts, strict=True)
    ]


def _unranked(
    findings: Sequence[Finding], located: Mapping[Claim, Located], contests: list[list[Entrant]]
) -> Iterator[str]:
    """Warnings for what a table's bold check passes over: bold cells with no claim or no rival, or no bold at all."""
    claimed = {sighting.number.block for finding in findings for sighting, _ in finding.sightings}
    grids = {
        grid: post
        for claim, one in located.items()
        if claim.cell and claim.cell.table.bold
        for post, grid, _ in one.cells
    }
    contested = {one.sighting.number.block for own in contests if own[1:] for one in own}
    for grid, post in grids.items():
        cells = [cell for row in grid.rows for cell in grid.across(row)]
        if not any(style & BOLD for one in cells if grid.holds_result(one.block) for style in one.block.styles):
            yield f"{post}: a claim says that bold is best, but no cell of its table is seen as bold; use ** or <b>"
        if bold := [
            one.block.text
            for one in cells
            if one.block not in claimed and grid.holds_result(one.block) and one.block.styles[0] & BOLD
        ]:
            yield f"{post}: bold is checked only among claimed cells, and so not for {listing(bold)}"
        systems = {(claim.run, claim.b, claim.query) for claim, one in located.items() if grid in _grids(one)}
        alone = (one.block for one in cells if one.block in claimed and one.block not in contested and len(systems) > 1)
        if bold := [one.text for one in alone if grid.holds_result(one) and one.styles[0] & BOLD]:
            yield (
                f"{post}: bold is not checked for {listing(bold)}, since no other cell ranks the same figure; "
                'say "best in row" or "best in column"'
            )


def _grids(located: Located) -> list[Grid]:
    return [grid for _, grid, _ in located.cells]


def _direction(project: Project, entrants: list[Entrant]) -> int:
    """1 where the highest of the cells is the best, and −1 where the lowest is."""
    first = entrants[0].finding
    assert first.claim
    if first.claim.cell and first.claim.cell.contest is None:
        raise ClaimcheckError('"best" leaves open among which cells; say "best in row" or "best in column"')
    if len({claim.reading.better for one in entrants if (claim := one.finding.claim) and claim.query}) > 1:
        raise ClaimcheckError("its cells differ in which way is better; give them one")
    key = _ranked_key(first)
    return {"wins": 1, "losses": -1}.get(key) or _RISES[key] * direction_of(project, first.claim)


def _is_tie(own: Entrant, rival: Entrant) -> bool:
    """Two cells that print the same are a tie to the reader, whatever the digits beyond."""
    judgement, value = own.judgement, rival.value_in(own.quantity.unit)
    if abs(value - own.quantity.value) <= rival.quantity.noise:
        return True
    is_printed = judgement.status == OK and own.quantity.kind is not Kind.SHARE and not judgement.number.bound
    return is_printed and matches(judgement.number, evolve(own.quantity, value=value), judgement.factor or 1)


def _judge_contest(project: Project, entrants: list[Entrant]) -> Iterator[Finding]:
    first, bold = entrants[0], [one for one in entrants if one.sighting.number.is_bold]
    try:
        direction = _direction(project, entrants)
    except ClaimcheckError as error:
        problem = f"{project.claims.name}: claim '{first.finding.check.claim}': bold cannot be checked: {error}"
        yield from (_wrong_mark(one, ERROR, problem) for one in bold)
        return

    def worth(entrant: Entrant) -> float:
        return direction * entrant.value_in(first.quantity.unit)

    best = max(entrants, key=worth)
    for own in bold:
        if worth(best) > worth(own) and not _is_tie(own, best):
            winner = " → ".join(best.finding.check.runs) or best.finding.check.metric
            is_right = best.judgement.status == OK
            value = best.sighting.number.printed.text if is_right else true_value(best.judgement, best.quantity)
            yield _wrong_mark(own, FAIL, f"{own.judgement.number.text} is bold, but the best is {winner} with {value}")


def _wrong_mark(entrant: Entrant, status: str, detail: str) -> Finding:
    finding, sighting = entrant.finding, entrant.sighting
    places = zip(finding.check.places, finding.sightings, strict=True)
    check = evolve(
        finding.check,
        statistic="bold",
        status=status,
        published=entrant.judgement.number.text,
        detail=detail,
        post=sighting.post,
        line=sighting.number.line,
        column=next(place.column for place, (one, _) in places if one is sighting),
        context=finding.claim.cell.name if finding.claim and finding.claim.cell else None,
        places=(),
        warnings=(),
    )
    return Finding(check, finding.claim, sightings=((sighting, None),))
