import pytest

from replaygate.record.capture.routes import SERVICES
from tests.credentials import opaque
from tests.record.capture.upstream import upstream_server


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Every SDK's variable names this server, so that no test can reach a real provider."""
    monkeypatch.chdir(tmp_path)
    with upstream_server() as server:
        server.key = opaque("capture")
        for service in SERVICES:
            for name in (*service.variables, *service.key_variables):
                monkeypatch.delenv(name, raising=False)
            suffix = "/v1" if service.default_url.endswith("/v1") else ""
            monkeypatch.setenv(service.variables[0], server.origin + suffix)
            monkeypatch.setenv(service.key_variables[0], server.key)
        yield server
