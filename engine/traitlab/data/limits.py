"""How much Traitlab reads. Past a limit, a file is refused before it costs much time or memory."""

MEGABYTE = 1_000_000

FILE_BYTES = 50 * MEGABYTE
CELLS = 25_000_000
ROWS = 3_000_000
COLUMNS = 100_000

SHEETS = 100
UNPACKED_BYTES = 300 * MEGABYTE
WORKBOOK_MEMORY = 900 * MEGABYTE
WORKBOOK_SECONDS = 120

TIPS = 100_000
NESTING = 20_000
TREES = 100_000


def tighten_for_a_class() -> None:
    """Lower the limits of this process, which thirty visitors will share. Call it before any page loads."""
    global FILE_BYTES, CELLS, UNPACKED_BYTES, WORKBOOK_MEMORY, TIPS
    FILE_BYTES, CELLS, TIPS = 5 * MEGABYTE, 500_000, 5_000
    UNPACKED_BYTES, WORKBOOK_MEMORY = 30 * MEGABYTE, 200 * MEGABYTE
