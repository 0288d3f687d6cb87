"""Score the simulator on each application of the corpus, and print the table that docs/fidelity.md holds."""

import re
from pathlib import Path

import click

import rea_sim
from rea_sim.compare.probes import read_probe
from rea_sim.compare.results import OUTCOMES, Result, Tally
from rea_sim.compare.scoring import compare

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"(?<=<!-- fidelity -->).*?(?=<!-- /fidelity -->)", re.DOTALL)
ROW = re.compile(r"^\| ([^|*]+?) \| \d+ \| (\d+) [^|]*\|[^|]*\|[^|]*\| (\d+) [^|]*\|$", re.MULTILINE)


def results_of(folder: Path) -> tuple[Result, ...]:
    environment = rea_sim.load(folder / "capture.har.gz")
    probes = [read_probe(path, environment.capture) for path in sorted(folder.glob("probes/*.har.gz"))]
    return compare(environment, probes).results


def table(tallies: dict[str, Tally]) -> str:
    rows = [["application", "steps", *OUTCOMES], ["---", *["---:"] * (1 + len(OUTCOMES))]]
    for name, tally in tallies.items():
        rows.append([name, str(tally.steps), *(f"{tally.counts[o]} ({tally.share(o):.1%})" for o in OUTCOMES)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def regressions(tallies: dict[str, Tally], published: str) -> list[str]:
    before = {name: (int(agree), int(wrong)) for name, agree, wrong in ROW.findall(published)}
    found = [f"{name}: in the table, but not in the corpus" for name in before if name not in tallies]
    for name, tally in tallies.items():
        if name not in before:
            found.append(f"{name}: not in the table; run with --update")
            continue
        agree, wrong = before[name]
        if tally.counts["agree"] < agree:
            found.append(f"{name}: agreeing steps fell from {agree} to {tally.counts['agree']}")
        if tally.counts["wrong"] > wrong:
            found.append(f"{name}: wrong steps rose from {wrong} to {tally.counts['wrong']}")
    return found


@click.command(help=__doc__)
@click.option("--update", is_flag=True, help="Rewrite the table in the page.")
@click.option("--check", is_flag=True, help="Exit with 1 if an application does worse than the page says.")
@click.option("--corpus", type=Path, default=ROOT / "examples" / "corpus", help="A folder for each application.")
@click.option("--page", type=Path, default=ROOT / "docs" / "fidelity.md", help="The page that holds the table.")
def main(update: bool, check: bool, corpus: Path, page: Path) -> None:
    text = page.read_text("utf-8") if page.is_file() else ""
    published = MARKED.search(text)
    if (update or check) and not published:
        raise click.UsageError(f"{page} has no table; put <!-- fidelity --> and <!-- /fidelity --> where it belongs")
    results = {found.parent.name: results_of(found.parent) for found in sorted(corpus.glob("*/capture.har.gz"))}
    if not results:
        raise click.UsageError(f"no folder in {corpus} holds a capture.har.gz")
    tallies = {name: Tally.of(each) for name, each in results.items()}
    made = table({**tallies, "**all**": Tally.of(result for each in results.values() for result in each)})
    click.echo(made)
    if check and published and (found := regressions(tallies, published[0])):
        click.echo("\n".join(found), err=True)
        raise SystemExit(1)
    if update:
        page.write_text(MARKED.sub(lambda _: f"\n{made}\n", text, count=1), "utf-8")


if __name__ == "__main__":
    main()
