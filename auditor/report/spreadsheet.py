"""CSV that a spreadsheet shows as it was written."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from auditor.report.terminal import neutralise_lines, shorten

# Without it, Excel reads the file in the machine's code page.
_BYTE_ORDER_MARK = "\ufeff"
# Excel spills a cell of more than 32,767 UTF-16 units into the next row.
_MAX_CELL = 16_000
_FORMULA_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_FORMULA = re.compile(rf"\s*{_FORMULA_SIGN}")
# Where the list separator is a semicolon, Excel starts a cell at each of these, quoted or not.
_INNER_FORMULA = re.compile(rf'(?<=[;\n])(?="*{_FORMULA_SIGN})')
_MANGLED_NUMBER = re.compile(
    r"""0\d+                   # loses its zeros
      | \d{12,}                # shown as 1.2E+11
      | \d+(\.\d+)?e[+-]?\d+   # read as an exponent
      | \d+\.\d*0              # 1.10 becomes 1.1
      | \d{1,2}[-/]\d{1,2}     # read as a date
    """,
    re.VERBOSE | re.IGNORECASE,
)


def safe_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """A column that a row lacks, or holds None for, is left empty."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return _BYTE_ORDER_MARK + out.getvalue()


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = _INNER_FORMULA.sub("'", shorten(neutralise_lines(str(value)), _MAX_CELL))
    return f"'{text}" if _FORMULA.match(text) or _MANGLED_NUMBER.fullmatch(text.strip()) else text
