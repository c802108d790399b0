import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from auditor.aws.gateway import Aws
from auditor.model.settings import Settings, StateSource
from auditor.sources import fetch_states, web
from tests.lab.fakeaws import FakeAws


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("TF_", "AWS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(web, "BACKOFF_SECONDS", 0)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake(isolated, monkeypatch):
    with FakeAws(read_only=True) as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server
        assert server.writes == []


@pytest.fixture
def fetch(fake):
    with Aws(Settings()) as aws:
        yield lambda *sources: list(
            fetch_states(
                [StateSource(source=each) if isinstance(each, str) else each for each in sources], aws
            )
        )


class Site(ThreadingHTTPServer):
    """Answers each path of `routes` with a body, a (status, headers, body), or the next of a list of them."""

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = {}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def authorizations(self):
        return {path: headers["Authorization"] for path, headers in self.requests}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        reply = self.server.routes.get(self.path, (404, {}, ""))
        if isinstance(reply, list):
            reply = reply.pop(0)
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def serve(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    sites = []

    def serve(issuer=authority):
        tls = issuer and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if issuer:
            issuer.issue_cert("127.0.0.1").configure_cert(tls)
        sites.append(site := Site(tls))
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        return site

    yield serve
    for site in sites:
        site.shutdown()
        site.server_close()
