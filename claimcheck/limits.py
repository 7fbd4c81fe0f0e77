"""How much input is accepted. docs/limits.md is tested against these values."""

from typing import Any

from claimcheck.errors import ClaimcheckError

MIB = 1024 * 1024

FILE_BYTES = 1024 * MIB
UNPACKED_BYTES = 1024 * MIB
RANKING_BYTES = 8192 * MIB
DOWNLOAD_BYTES = 256 * MIB
DOWNLOAD_SECONDS = 120
REDIRECTS = 5
FOUND_FILE_BYTES = 32 * MIB
FOLDER_BYTES = 128 * MIB
FOLDER_FILES = 5_000
TABLE_SHAPES = 120
GUESSED_NUMBERS = 2_000
SENTENCE_NUMBERS = 200
ZIP_FILES = 100_000
POST_BYTES = 8 * MIB
YAML_BYTES = 64 * MIB
COMMAND_OUTPUT_BYTES = 16 * MIB
EMBEDDED_SCORES = 200_000
DATA_BYTES = 512 * MIB
DATA_MEMORY_BYTES = 2048 * MIB
QUERY_SECONDS = 15
TABLE_SECONDS = 60
DATA_SECONDS = 120
ANSWER_ROWS = 100_000
ANSWER_BYTES = 64 * MIB
NESTING = 64
YAML_ALIAS_NODES = 1_000_000
QUERIES = 10_000_000
TRIALS = 1_000
CLAIMS = 100_000
TABLE_CELLS = 500_000
QUOTE_CHARACTERS = 2_000
FORMULA_CHARACTERS = 1_000
MIN_RESAMPLES = 1_000
RESAMPLES = 1_000_000
DIGITS = 40
EXPONENT = 300
SCORE_SIZE = 1e100


def is_too_large(score: Any) -> bool:
    return bool(score > SCORE_SIZE or score < -SCORE_SIZE)


def too_large(name: str, limit: int, remedy: str = "split it, or leave out what is not needed") -> ClaimcheckError:
    return ClaimcheckError(f"{name}: larger than the limit of {limit // MIB:,} MiB; {remedy}")
