"""What an operator can choose about a server."""

from pathlib import Path

from attrs import frozen


@frozen(kw_only=True)
class Settings:
    name: str = "rea-sim"
    host: str = "127.0.0.1"
    """The address bound. On loopback, only loopback names and `allow_hosts` are accepted as a request's Host."""
    mirror: bool = True
    site: Path | bool = False
    """The folder of a front end to serve, or True for the one in the capture."""
    allow_hosts: tuple[str, ...] = ()
    allow_origins: tuple[str, ...] = ()
    allow_fetch: tuple[str, ...] = ()
    data_dir: Path | None = None
    control_token: str | None = None
    journal: Path | None = None
    max_episodes: int = 10_000
    idle_seconds: float = 3600
    max_log_mib: float = 256
