"""`rea-sim serve`."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rea_sim.cli.loading import (
    Command,
    assume_option,
    capture_options,
    handlers_option,
    load_environment,
    trimming_options,
)
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.serve.app import App

MANY_TOOLS = 128


def _origins(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    for value in values:
        if value != "*" and ("://" not in value or "/" in value.rstrip("/").partition("://")[2]):
            raise click.BadParameter(f"{value!r} is no origin; write it like http://localhost:5173")
    return values


def _hosts(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    for value in values:
        if not value or "/" in value:
            raise click.BadParameter(f"{value!r} is no host; write it like files.example or files.example:8443")
    return values


def _token(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    # click reads an empty variable as an unset one, which would leave the state open without a word.
    if (os.environ.get(str(parameter.envvar)) if value is None else value.strip()) == "":
        raise click.BadParameter("it is empty, and would lock nothing")
    return value and value.strip()


def _option(*names: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(*names, show_default="default" in more, show_envvar="envvar" in more, **more)


_POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@capture_options
@assume_option
@handlers_option
@_option("--host", default="127.0.0.1", envvar="MCP_HOST", help="The address to listen on.")
@_option("--port", default=18765, envvar="MCP_PORT", type=click.IntRange(0, 65535), help="0 takes any free port.")
@_option("--name", default="rea-sim", envvar="ENVIRONMENT_NAME", help="The name on the card and in MCP.")
@_option("--stdio", is_flag=True, help="Speak MCP on stdin and stdout, and open no port.")
@_option("--replay-only", is_flag=True, help="Answer every tool from its recordings, and change nothing.")
@trimming_options
@_option("--no-mirror", is_flag=True, help="Do not answer at the application's own paths.")
@_option(
    "--site",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Serve the front end too: the one in DIR, or else the pages that the capture kept.",
)
@_option("--allow-origin", "allow_origins", multiple=True, metavar="URL", callback=_origins, help="Let its pages call.")
@_option("--allow-host", "allow_hosts", multiple=True, metavar="HOST", callback=_hosts, help="Answer under this name.")
@_option("--allow-fetch", multiple=True, metavar="HOST", callback=_hosts, help="Let data/add fetch from this host.")
@_option("--data-dir", type=Path, metavar="DIR", envvar="REA_SIM_DATA_DIR", help="Let data/add read files in here.")
@_option(
    "--control-token",
    metavar="TOKEN",
    envvar="REA_SIM_CONTROL_TOKEN",
    callback=_token,
    help="Lock the data plane and the episode API.",
)
@_option("--journal", type=Path, metavar="DIR", help="Keep every change here, and resume from it.")
@_option("--max-episodes", default=10_000, type=click.IntRange(0), help="Episodes besides the default one.")
@_option("--max-idle", "idle_seconds", default=3600, type=_POSITIVE, metavar="SECONDS", help="Then drop an episode.")
@_option("--max-log", "max_log_mib", default=256, type=_POSITIVE, metavar="MIB", help="Of one episode, between resets.")
def serve(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    port: int,
    stdio: bool,
    replay_only: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    no_mirror: bool,
    site: str | None,
    **chosen: Any,
) -> None:
    """Serve a capture over MCP, AgentEnv and plain HTTP, on one port."""
    from rea_sim.serve import transports
    from rea_sim.serve.app import App
    from rea_sim.serve.settings import Settings

    if site is not None and (no_mirror or stdio):
        raise click.UsageError("a front end calls the HTTP mirror, so --site goes with neither --no-mirror nor --stdio")
    settings = Settings(mirror=not no_mirror, site=Path(site) if site else site is not None, **chosen)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # The port comes first: nobody should wait for a large capture only to hear that it is taken.
        bound = None if stdio else stack.enter_context(transports.bind(settings.host, port))
        environment = load_environment(
            capture,
            origin,
            config,
            keep,
            openapi,
            assume=assume,
            handlers=handlers,
            replay_only=replay_only,
            site=site == "",
            include=include,
            exclude=exclude,
        )
        app = stack.enter_context(closing(App(environment, settings)))
        for warning in _warnings(app, stdio):
            click.echo(f"Warning: {printable(warning)}", err=True)
        if bound is None:
            click.echo(printable(_summary(app)), err=True)
            with suppress(BrokenPipeError):
                transports.serve_stdio(app, sys.stdin.buffer, sys.stdout.buffer)
        else:
            transports.listen(bound)
            click.echo("\n".join(map(printable, _banner(app, _url(*bound.getsockname()[:2])))))
            transports.serve_http(app, bound)


def _url(address: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _summary(app: "App") -> str:
    environment = app.environment
    tools = environment.offered.values()
    opening = f"Simulating {environment.model.origin}: {len(tools)} tools"
    if environment.replay_reason:
        return f"{opening}, all answered from recordings"
    withheld = sum(tool.writes and environment.keeps(tool) for tool in environment.model.tools.values())
    served = sum(tool.writes for tool in tools)
    why = " (`rea-sim state` says why not the rest)" if served < withheld else ""
    return f"{opening}, {len(environment.base.entities):,} entities, {served} of {withheld} writes served{why}"


def _banner(app: "App", url: str) -> Iterator[str]:
    from rea_sim.serve.episode_api import API_PATH

    settings = app.settings
    locked = "  (needs the control token)" if settings.control_token else ""
    yield _summary(app)
    yield f"  MCP          {url}/mcp"
    yield f"  AgentEnv     {url}/agentenv{locked}"
    yield f"  Episodes     {url}{API_PATH}{locked}"
    if settings.mirror:
        yield f"  HTTP mirror  {url}"
    if settings.site:
        yield f"  Front end    {url}/"
    if settings.journal:
        steps = sum(len(hosted.branch.commits) for hosted in app.host.all())
        yield f"  Journal      {settings.journal}  ({steps:,} writes restored)"
    if settings.mirror and (target := _example(app)):
        yield f"Try: curl {'-g ' if '[' in url + target else ''}{shlex.quote(url + target)}"
    else:
        listing = """'{"jsonrpc":"2.0","id":1,"method":"tools/list"}'"""
        yield f"Try: curl {url}/mcp -H 'Content-Type: application/json' -d {listing}"


def _example(app: "App") -> str | None:
    """A recorded read that the mirror answers now, from the state if it can."""
    from rea_sim.episodes.environment import Episode
    from rea_sim.episodes.trace import RequestLine

    environment, episode = app.environment, Episode(app.environment, app.host.default.branch.fork())
    found: dict[str | None, str] = {}
    for tool in environment.offered.values():
        if tool.method == "GET" and tool.ordinals and "item" not in found:
            record = environment.model.records[tool.ordinals[0]]
            target = RequestLine("GET", record.path, record.query).target
            if (answer := episode.request("GET", target)).status == 200:
                found.setdefault(answer.state.get("view"), target)
    return found.get("item") or found.get("list") or next(iter(found.values()), None)


def _warnings(app: "App", stdio: bool) -> Iterator[str]:
    from rea_sim.projections.model import standings_of
    from rea_sim.serve.app import OWN_PATHS
    from rea_sim.serve.guards import is_loopback

    environment, settings = app.environment, app.settings
    yield from environment.capture.warnings
    yield from app.host.warnings
    for handler, standing in standings_of(environment.study.log).items():
        if check := standing.contradiction:
            yield f"record {check.ordinal} contradicts the handler {handler.name}, so it is withheld"
    if environment.replay_reason == "state-unavailable":
        yield "the state is past 32 MiB, so it is unavailable and every call is answered from recordings"
    if len(environment.offered) > MANY_TOOLS:
        yield f"some MCP clients take no more than {MANY_TOOLS} tools; trim them with --include or --exclude"
    if stdio:
        return
    if not is_loopback(settings.host) and not settings.control_token:
        yield f"whoever reaches {settings.host} can read and replace the state; --control-token locks it"
    for path in sorted({t.template for t in environment.offered.values()} & set(OWN_PATHS) if settings.mirror else ()):
        yield f"the server keeps {path} for itself; the application's is reachable as a tool only"
