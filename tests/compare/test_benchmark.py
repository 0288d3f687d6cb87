"""The table of benchmarks/fidelity.py, and the check that it makes possible."""

import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from support.probing import REEFS, TIDES, library_capture, probe

main = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "fidelity.py"))["main"]
ROW = "| library | 2 | 1 (50.0%) | 0 (0.0%) | 0 (0.0%) | 1 (50.0%) |"


@pytest.fixture
def page(tmp_path):
    (tmp_path / "library" / "probes").mkdir(parents=True)
    library_capture().write(tmp_path / "library" / "capture.har.gz")
    probe().get("/api/books/1", TIDES).get("/api/books/1", REEFS).write(tmp_path / "library" / "probes" / "a.har.gz")
    (tmp_path / "page.md").write_text("Before.\n<!-- fidelity -->\nold\n<!-- /fidelity -->\nAfter.\n")
    return tmp_path / "page.md"


def benchmark(page, flag):
    return CliRunner().invoke(main, [flag, "--corpus", str(page.parent), "--page", str(page)], catch_exceptions=False)


def test_update_rewrites_only_the_table(page):
    printed = benchmark(page, "--update").output

    assert ROW in printed
    assert page.read_text() == f"Before.\n<!-- fidelity -->\n{printed}<!-- /fidelity -->\nAfter.\n"
    assert benchmark(page, "--check").exit_code == 0


@pytest.mark.parametrize(
    ("published", "complaint"),
    [
        ("| library | 2 | 2 (100.0%) | 0 (0.0%) | 0 (0.0%) | 1 (50.0%) |", "agreeing steps fell from 2 to 1"),
        ("| library | 2 | 1 (50.0%) | 1 (50.0%) | 0 (0.0%) | 0 (0.0%) |", "wrong steps rose from 0 to 1"),
        (ROW.replace("library", "archive"), "archive: in the table, but not in the corpus"),
        ("| library | 2 | 0 (0.0%) | 0 (0.0%) | 0 (0.0%) | 2 (100.0%) |", ""),
    ],
)
def test_check_fails_only_when_an_application_does_worse(page, published, complaint):
    benchmark(page, "--update")
    page.write_text(page.read_text().replace(ROW, published))

    result = benchmark(page, "--check")

    assert result.exit_code == bool(complaint) and complaint in result.stderr
