from contextlib import ExitStack

import pytest

from support.recording import Recording, application


@pytest.fixture
def recorded(tmp_path):
    """Starts an application and a recorder in front of it, which has the application as `app`."""
    with ExitStack() as stack:

        def start(respond, *flags, **more):
            app = stack.enter_context(application(respond))
            recording = stack.enter_context(Recording(app.url, tmp_path / "capture.har", *flags, **more))
            recording.app = app
            return recording

        yield start


@pytest.fixture(scope="module")
def running(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "capture.har"
    with application(None) as app, Recording(app.url, path, *getattr(request.module, "FLAGS", ())) as recording:
        recording.app = app
        yield recording


@pytest.fixture
def behind(running):
    """Puts an application behind the module's one recorder. `new()` gives the entries recorded since."""

    def put(respond):
        earlier = len(running.entries())
        running.app.respond, running.new = respond, lambda: running.entries()[earlier:]
        running.app.calls.clear()
        running.client.cookies.clear()
        return running

    return put
