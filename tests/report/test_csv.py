import csv
import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from auditor.model.report import CSV_COLUMNS
from auditor.report import render
from auditor.report.spreadsheet import safe_csv
from tests.report.samples import busy_night, filled_with, one_module_in, report

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "  =1+1", "\t=1+1", "\r=1+1", "\n=1+1", "\uff1d1+1", 'a;"=1+1']
NUMBERS = ["012345678901", "111111111111", "123e45678901", "1.10", "1-2"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text.encode().decode("utf-8-sig"), newline="")))


def test_the_columns_are_the_documented_ones():
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text(encoding="utf-8")
    section = manual.split("## CSV")[1].split("\n## ")[0]
    names = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert tuple(re.findall(r"`(\w+)`", names)) == CSV_COLUMNS


def test_every_finding_gap_and_error_has_a_row():
    table = rows(render(busy_night(), "csv"))
    assert [(row["outcome"], row["status"]) for row in table] == [
        ("delete", "new"),
        ("outage", "ongoing"),
        ("drift", "new"),
        ("drift", "new"),
        ("drift", "not-rechecked"),
        ("drift", "resolved"),
        ("unchecked", ""),
        ("error", ""),
    ]
    assert {row["run_time"] for row in table} == {"2026-03-01T02:00:00Z"}
    assert "moved {\n" in table[0]["fix"]
    assert [bool(row["fix"]) for row in table[4:6]] == [True, False]  # what is resolved needs none
    assert [table[1][name] for name in ("team", "deadline", "first_seen")] == [
        "shop",
        "2026-03-21",
        "2026-02-01T00:00:00Z",
    ]
    assert [table[2][name] for name in ("attribute", "state_value", "live_value")] == ["ttl", "300", "60"]
    assert table[-1]["fix"] == "Allow cloudfront:GetDistribution."


def test_findings_with_one_cause_keep_a_row_each():
    assert len(rows(render(report(*one_module_in(60)), "csv"))) == 60


def test_a_clean_run_is_a_header_alone():
    assert render(report(), "csv") == "\ufeff" + ",".join(f'"{name}"' for name in CSV_COLUMNS) + "\r\n"


@pytest.mark.parametrize("formula", FORMULAS)
def test_no_cell_is_a_formula_whatever_the_separator(formula):
    text = render(filled_with(formula), "csv")
    cells = [cell for row in rows(text) for cell in row.values()] + re.split(r'[;\n]"*', text)[1:]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r\uff1d"))]


@pytest.mark.parametrize("value", ["300", "0", "192.0.2.10", "2026-03-21", 'v=spf1 -all; a "b", c', "Zoë"])
def test_an_ordinary_value_is_left_alone(value):
    assert rows(safe_csv(["a"], [{"a": value}])) == [{"a": value}]


def test_a_huge_value_fits_a_cell():
    (row,) = rows(safe_csv(["a"], [{"a": "😀" * 40_000}]))
    assert len(row["a"].encode("utf-16-le")) // 2 <= 32_767


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_shows_every_value_as_text(tmp_path):
    values = [*FORMULAS, *NUMBERS, "Zoë → 東京", 'two\nlines, "quoted"']
    safe = safe_csv(["value"], [{"value": value} for value in values])
    (tmp_path / "sheet.csv").write_bytes(safe.encode() + b"=1+1\r\n")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    comma_quote_utf8 = "--infilter=CSV:44,34,76"  # The import dialog's choices, as there is no dialog here.
    command = ["soffice", profile, comma_quote_utf8, "--headless", "--convert-to", "fods", "sheet.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)

    header, *cells, unguarded = ElementTree.parse(tmp_path / "sheet.fods").iterfind(".//{*}table-cell")
    assert header[0].text == "value"
    assert "of:=1+1" in unguarded.attrib.values()
    assert [set(cell.attrib.values()) for cell in cells] == [{"string"}] * len(values)
    shown = ["\n".join("".join(line.itertext()) for line in cell) for cell in cells]
    assert shown[len(FORMULAS) :] == [*(f"'{number}" for number in NUMBERS), *values[-2:]]
