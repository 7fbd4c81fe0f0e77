"""Recompute a post's benchmark numbers from saved per-query scores.

Each function returns a frozen result. None prints or exits; bad input raises `ClaimcheckError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from claimcheck.errors import ClaimcheckError

__version__ = "0.1.0"
__all__ = [
    "ClaimcheckError",
    "Comparison",
    "Verification",
    "audit",
    "bench",
    "diff",
    "doctor",
    "draft",
    "fix",
    "import_results",
    "pin",
    "power",
    "query",
    "record",
    "report",
    "sample_fixture",
    "score",
    "show",
    "synth_fixture",
    "table",
    "verify",
]

if TYPE_CHECKING:
    from claimcheck.claims.results import Verification
    from claimcheck.commands.audit import audit
    from claimcheck.commands.bench import bench
    from claimcheck.commands.diff import Comparison, diff
    from claimcheck.commands.doctor import doctor
    from claimcheck.commands.draft import draft
    from claimcheck.commands.fix import fix
    from claimcheck.commands.import_results import import_results
    from claimcheck.commands.pin import pin
    from claimcheck.commands.power import power
    from claimcheck.commands.query import query
    from claimcheck.commands.record import record
    from claimcheck.commands.report import report
    from claimcheck.commands.sample_fixture import sample_fixture
    from claimcheck.commands.score import score
    from claimcheck.commands.show import show
    from claimcheck.commands.synth_fixture import synth_fixture
    from claimcheck.commands.table import table
    from claimcheck.commands.verify import verify
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that `claimcheck --help` does not wait for numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'claimcheck' has no attribute '{name}'")
        home = {"Comparison": "commands.diff", "Verification": "claims.results"}.get(name, f"commands.{name}")
        return getattr(import_module(f"claimcheck.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
