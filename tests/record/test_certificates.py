"""An application behind HTTPS, with the certificates that people make for one."""

import asyncio
import shutil
import ssl
import subprocess

import pytest

from rea_sim.record.application import Application, Unreachable
from rea_sim.record.messages import Headers, Request
from support.recording import application

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, new_key = tmp_path_factory.mktemp("tls"), "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    (folder / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -x509 {new_key} -keyout ca.key -out ca.pem -subj /CN=authority",
        f"req {new_key} -keyout app.key -out app.csr -subj /CN=app",
        "x509 -req -in app.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out app.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def url(folder):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "app.pem", folder / "app.key")
    with application(lambda call: call.reply([]), tls) as app:
        yield app.url


def status(url):
    return asyncio.run(Application(url).call(Request.made("GET", "/", Headers()), 30)).response.status


def test_a_plain_authority_is_trusted_once_it_is_named(url, folder, monkeypatch):
    def strict(usual=ssl.create_default_context):
        context = usual()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)  # As from Python 3.13 on.
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "ca.pem"))

    assert status(url) == 200


@pytest.mark.parametrize(
    ("named", "host", "advice"),
    [
        ("", "127.0.0.1", "name the certificate that signed it"),
        ("absent.pem", "127.0.0.1", "absent.pem, which is no file"),
        ("names", "127.0.0.1", "must hold the whole chain"),
        ("ca.pem", "localhost", "a name that the certificate lists"),
    ],
)
def test_the_advice_fits_the_cause(url, folder, monkeypatch, named, host, advice):
    monkeypatch.setenv("SSL_CERT_FILE", named and str(folder / named))

    with pytest.raises(Unreachable, match=advice):
        status(url.replace("127.0.0.1", host))
