"""Score the simulator on the example applications, and print the tables that docs/fidelity.md holds.

NAMES are applications or groups (first, second, rpc, more, trials, browser). Without any, all are scored.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from rea_sim import Environment
from rea_sim.capture import read_capture
from rea_sim.compare.matching import Matcher
from rea_sim.compare.probes import Probe, read_probe
from rea_sim.compare.results import Outcome, Tally
from rea_sim.compare.scoring import baseline_of, compare
from rea_sim.events.recorded import WriteRecorded

ROOT = Path(__file__).parents[1]
MARKED = re.compile(r"(?<=<!-- fidelity -->).*?(?=<!-- /fidelity -->)", re.DOTALL)
GROUPS = {
    "first": ["ghost", "gitea", "json-server", "kinto", "mailpit", "n8n", "prefect"],
    "second": ["airflow", "couchdb", "jupyterhub", "label-studio-2", "mlflow-2", "superset", "syncthing"],
    "rpc": ["postgraphile", "vendure", "zabbix"],
    "more": ["directus", "label-studio", "mlflow", "node-red", "parse-server", "redmine"],
    "trials": [trial["application"] for trial in json.loads((ROOT / "examples" / "trials.json").read_bytes())],
}
PLAIN: tuple[Outcome, ...] = ("agree", "declined", "downstream", "wrong")
WATCHED = {
    "agree": ("agreeing steps", "fell"),
    "wrong": ("wrong steps", "rose"),
    "assuming: agree or flagged": ("agreeing or flagged steps with --assume", "fell"),
    "assuming: wrong": ("wrong steps with --assume", "rose"),
    "served": ("served routes", "fell"),
    "assuming: served": ("served routes with --assume", "fell"),
}

Row = Counter[str]
"""Counts by column. The first is what the others are shares of."""


def both_modes(path: Path) -> tuple[Environment, Environment]:
    capture = read_capture(path)
    return Environment.learned_from(capture), Environment.learned_from(capture, assume=True)


def probed(folder: Path) -> Row:
    environments = both_modes(folder / "capture.har.gz")
    files = (path for path in sorted(folder.glob("probes/*.har.gz")) if ".twin." not in path.name)
    probes = [read_probe(path, environments[0].capture) for path in files]
    plain, assuming = (Tally.of(compare(environment, probes).results).counts for environment in environments)
    row = Row({"steps": plain.total(), **{outcome: plain[outcome] for outcome in PLAIN}})
    row["assuming: agree or flagged"] = assuming["agree"] + assuming["flagged"]
    row["assuming: wrong"] = assuming["wrong"]
    return row


def browsed(path: Path) -> Row:
    expected = json.loads(path.with_name(path.name.replace(".har.gz", ".expected.json")).read_bytes())
    shown = [route(row["method"], row["path"]) for row in expected if row["shown"]]
    plain, assuming = (sum(map(set(served_routes(each)).__contains__, shown)) for each in both_modes(path))
    return Row({"write routes": len(shown), "served": plain, "assuming: served": assuming})


def served_routes(environment: Environment) -> Iterator[tuple[str, str]]:
    """The routes that answer one of the capture's own writes with its status, when all are sent in order."""
    capture, episode = environment.capture, environment.episode()
    writes = [r for r in capture.timeline.records() if isinstance(r, WriteRecorded) and 200 <= r.status < 400]
    matcher = Matcher(Probe("", capture.origin, writes), baseline_of(environment))
    for write in writes:
        target, body, headers = matcher.request(write, True)
        answer = episode.request(write.method, target, body, headers=headers)
        if answer.status == write.status:
            matcher.differences(write, answer.body, True)  # For the ids that it pairs.
            yield route(write.method, write.path)


def route(method: str, path: str) -> tuple[str, str]:
    return method, re.sub(r"/(\d+|[0-9a-f-]{16,})(?=/|$)", "/{}", path.partition("?")[0]).rstrip("/")


def table(title: str, rows: dict[str, Row], groups: dict[str, list[str]]) -> str:
    whole, *parts = next(iter(rows.values()))
    totals = {name: members for name, members in groups.items() if set(members) <= set(rows)} | {"all": list(rows)}
    rows = rows | {f"**{name}**": sum((rows[member] for member in members), Row()) for name, members in totals.items()}
    lines = [[title, whole, *parts], ["---", *["---:"] * (1 + len(parts))]]
    for name, row in rows.items():
        lines.append([name, str(row[whole]), *(f"{row[part]} ({row[part] / row[whole]:.1%})" for part in parts)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def rows_in(tables: str) -> dict[str, dict[str, int]]:
    """The counts of each application in some tables, by column."""
    found = {}
    for text in tables.strip().split("\n\n"):
        head, *lines = ([cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines())
        for name, *cells in lines[1:]:
            if not name.startswith("*"):
                found[name] = {column: int(cell.split()[0]) for column, cell in zip(head[1:], cells, strict=False)}
    return found


def regressions(made: str, published: str, whole: bool) -> Iterator[str]:
    now, before = rows_in(made), rows_in(published)
    yield from (f"{name}: in the table, but not in the corpus" for name in before if whole and name not in now)
    for name, row in now.items():
        if name not in before:
            yield f"{name}: not in the table; run with --update"
        for column, old in before.get(name, {}).items():
            what, worse = WATCHED.get(column, ("", ""))
            if worse and worse == ("fell" if row[column] < old else "rose" if row[column] > old else ""):
                yield f"{name}: {what} {worse} from {old} to {row[column]}"


def tables_of(corpus: Path, names: tuple[str, ...]) -> str:
    wanted = {member for name in names for member in GROUPS.get(name, [name])}
    folders = [path.parent for path in sorted(corpus.glob("*/capture.har.gz"))]
    sessions = {f"browser-{path.name.split('.')[0]}": path for path in sorted(corpus.parent.glob("browser/*.har.gz"))}
    if unknown := wanted - {"browser", *sessions, *(folder.name for folder in folders)}:
        raise click.UsageError(f"{corpus} has no application {min(unknown)}")
    if not folders:
        raise click.UsageError(f"no folder in {corpus} holds a capture.har.gz")
    applications = {folder.name: probed(folder) for folder in folders if not wanted or folder.name in wanted}
    browsers = {name: browsed(path) for name, path in sessions.items() if not wanted or wanted & {name, "browser"}}
    parts = ("application", applications, GROUPS), ("browser session", browsers, {})
    return "\n\n".join(table(*part) for part in parts if part[1])


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--update", is_flag=True, help="Rewrite the tables in the page.")
@click.option("--check", is_flag=True, help="Exit with 1 if an application does worse than the page says.")
@click.option("--corpus", type=Path, default=ROOT / "examples" / "corpus", help="A folder for each application.")
@click.option("--page", type=Path, default=ROOT / "docs" / "fidelity.md", help="The page that holds the tables.")
def main(names: tuple[str, ...], update: bool, check: bool, corpus: Path, page: Path) -> None:
    text = page.read_text("utf-8") if page.is_file() else ""
    published = MARKED.search(text)
    if (update or check) and not published:
        raise click.UsageError(f"{page} has no table; put <!-- fidelity --> and <!-- /fidelity --> where it belongs")
    if update and names:
        raise click.UsageError("--update rewrites every row, so name no application")
    made = tables_of(corpus, names)
    click.echo(made)
    if check and published and (found := list(regressions(made, published[0], whole=not names))):
        click.echo("\n".join(found), err=True)
        raise SystemExit(1)
    if update:
        page.write_text(MARKED.sub(lambda _: f"\n{made}\n", text, count=1), "utf-8")


if __name__ == "__main__":
    main()
