"""This very package as a wheel, made from the files that are running. It needs no build tool and no network."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Final

from rea_sim.bundle.files import BundleError

_PACKAGE: Final = Path(__file__).parents[1]
_WHEEL: Final = b"Wheel-Version: 1.0\nGenerator: rea-sim\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> tuple[str, bytes]:
    """The file's name and its bytes. Equal installations give equal bytes."""
    try:
        installed = metadata.distribution("rea-sim")
    except metadata.PackageNotFoundError:
        raise BundleError("rea-sim runs without being installed, so it cannot pack itself; pip install it") from None
    stem = f"rea_sim-{installed.version}"
    files = dict(_package_files(_PACKAGE, "rea_sim"))
    files |= {f"{stem}.dist-info/{name}": data for name, data in _descriptions(installed)}
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join([*(_record_line(*file) for file in files.items()), f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", _zipped(files)


def _package_files(folder: Path, prefix: str) -> Iterator[tuple[str, bytes]]:
    """Links are followed: in a checkout, two of the subpackages are links."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__" or path.name.endswith((".pyc", "~")):
            continue
        if path.is_dir():
            yield from _package_files(path, f"{prefix}/{path.name}")
        else:
            yield f"{prefix}/{path.name}", path.read_bytes()


def _descriptions(installed: metadata.Distribution) -> Iterator[tuple[str, bytes]]:
    """What an installer adds is left out, since it names paths of this machine."""
    licenses = [f"licenses/{name}" for name in installed.metadata.get_all("License-File") or ()]
    for name in "METADATA", "entry_points.txt", *licenses:
        if (text := installed.read_text(name)) is not None:
            yield name, text.encode()
    yield "WHEEL", _WHEEL


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
