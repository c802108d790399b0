"""Judging and delivering together, night after night, with a real receiver on loopback."""

import json
import logging
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import trustme

from auditor.model.settings import Output, Settings, Webhook
from auditor.policy import exit_code, judge
from auditor.policy.baseline import read_baseline
from auditor.report import render, webhook
from auditor.run.deliver import deliver
from tests.report.samples import DENIED, PLAN, deletion, filled_with, finding, one_module_in, report

SECRET = "s3cr3t-t0ken"
DROP, HANG = "drop", "hang"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.server.answers.pop(0) if self.server.answers else 200
        if answer == HANG:
            self.rfile.read()
        if answer in (DROP, HANG):
            return
        if answer == 200:
            self.server.received.append(body)
        self.send_response(answer, self.path)
        self.send_header("Location", self.path)
        self.send_header("Retry-After", "7" if answer == 429 else "")
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def hook(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.answers, server.received, server.pauses = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("TFAUDIT_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/{SECRET}\n")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(webhook, "time", SimpleNamespace(sleep=server.pauses.append))
        yield server
        server.shutdown()


@pytest.fixture
def night(tmp_path):
    saved = tmp_path / "last.json"

    def run(*findings, format="json", **changes):
        settings = Settings(webhook=Webhook(format=format), outputs=(Output(format="json", path=str(saved)),))
        baseline = read_baseline(saved.read_bytes() if saved.exists() else None, saved.name)
        return deliver(judge(report(*findings, **changes), settings, baseline), settings)

    return run


def heard(hook):
    """How many new, resolved and errors each alert since the last call held."""
    alerts = [(len(body["new"]), len(body["resolved"]), len(body["errors"])) for body in hook.received]
    hook.received.clear()
    return alerts


def test_it_speaks_only_of_what_is_new_resolved_or_unread(hook, night):
    night()
    assert heard(hook) == []
    night(finding())
    assert heard(hook) == [(1, 0, 0)]
    night(finding())
    assert heard(hook) == []
    night(finding(), errors=(DENIED,))
    assert heard(hook) == [(0, 0, 1)]
    night()
    assert heard(hook) == [(0, 1, 0)]
    night()
    assert heard(hook) == []


def test_a_finding_during_an_apply_waits_for_the_next_run(hook, night):
    night(finding(mid_apply=True))
    assert heard(hook) == []
    night(finding())
    assert heard(hook) == [(1, 0, 0)]


def test_a_gate_does_not_announce_the_estate(hook, night):
    night(finding(), deletion(caused_by_plan=True), plans=(PLAN,))
    assert heard(hook) == [(1, 0, 0)]


def test_a_failed_delivery_is_made_up_for(hook, night, tmp_path):
    night(finding())
    heard(hook)
    for _ in range(2):
        hook.answers = [503] * 4
        failed = night(deletion())
        assert "HTTP 503" in json.loads((tmp_path / "last.json").read_text())["errors"][0]["message"]
    assert exit_code(failed) == 1
    assert exit_code(night(deletion())) == 0
    assert heard(hook) == [(1, 1, 0)]
    night(deletion())
    assert heard(hook) == []


@pytest.mark.parametrize("next_night", [(), (finding(mid_apply=True),)], ids=["unread", "mid-apply"])
def test_an_undelivered_finding_is_told_once_even_if_it_cannot_be_rechecked(hook, night, next_night):
    hook.answers = [404]
    night(finding())
    night(*next_night, states=())
    night(finding())
    assert heard(hook) == [(1, 0, 0)]


def test_passing_faults_are_retried(hook, night, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 1.0)
    hook.answers = [DROP, 429, HANG]
    assert night(finding()).complete
    assert (heard(hook), hook.pauses) == ([(1, 0, 0)], [1, 7, 4])


@pytest.mark.parametrize("trusted", [True, False])
def test_https_checks_the_certificate(hook, night, monkeypatch, tmp_path, trusted):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    hook.socket = context.wrap_socket(hook.socket, server_side=True)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("TFAUDIT_WEBHOOK_URL", os.environ["TFAUDIT_WEBHOOK_URL"].replace("http:", "https:"))
    refusals = ["not trusted" in error.message for error in night(finding()).errors]
    assert (len(hook.received), refusals) == ((1, []) if trusted else (0, [True]))


@pytest.mark.parametrize("answer", [301, 307, 400, 403, 404])
def test_a_refusal_or_a_redirect_is_final_and_keeps_the_url_secret(hook, night, answer, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    hook.answers = [answer]
    result = night(finding())
    assert (f"HTTP {answer}" in result.errors[0].message, hook.pauses) == (True, [])
    assert SECRET not in render(result, "json") + caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "url",
    [
        "",
        SECRET,
        f"ftp://127.0.0.1/{SECRET}",
        f"http://127.0.0.1:{SECRET}/",
        f"http://user:{SECRET}@127.0.0.1/",
        f"http://127.0.0.1/{SECRET} x",
        f"http://[{SECRET}",
    ],
)
def test_an_unusable_url_is_named_by_its_variable(night, monkeypatch, url):
    monkeypatch.setenv("TFAUDIT_WEBHOOK_URL", url)
    result = night(finding())
    assert "TFAUDIT_WEBHOOK_URL" in result.errors[0].fix
    assert "connection" not in result.errors[0].message
    assert SECRET not in render(result, "json")


def test_a_quiet_night_warns_that_the_url_is_missing(night, monkeypatch):
    monkeypatch.delenv("TFAUDIT_WEBHOOK_URL", raising=False)
    result = night()
    assert result.complete
    assert "TFAUDIT_WEBHOOK_URL is not set" in result.notes[-1]


def test_slack_gets_the_story_within_its_limits(hook, night):
    many = [finding(object=f"r{n}", summary="long " * 2000) for n in range(200)]
    night(*one_module_in(60), *many, format="slack", errors=(DENIED,) * 100)
    (message,) = hook.received
    assert "260 findings (60 critical, 200 medium)" in message["text"]
    texts = [block["text"]["text"] for block in message["blocks"] if "text" in block]
    assert deletion().summary in texts[1]
    assert "59 more like it" in texts[1]
    assert "191 more new findings" in texts[-2]
    assert len(message["blocks"]) <= 50
    assert max(map(len, texts)) <= 3000


def test_no_name_can_ping_a_slack_channel(hook, night):
    hostile = filled_with("<!channel>")
    night(*hostile.findings, format="slack", errors=hostile.errors)
    (message,) = hook.received
    holders = [block["text"] for block in message["blocks"] if "<!channel>" in json.dumps(block)]
    assert {text["type"] for text in holders} == {"plain_text"}
    assert "<" not in message["text"]


def test_one_failing_output_loses_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("auditor.report.sarif.render", lambda report: 1 / 0)
    paths = {"prometheus": "a.prom", "csv": "missing/a.csv", "sarif": "a.sarif", "html": "a.html"}
    outputs = tuple(Output(format=format, path=str(tmp_path / path)) for format, path in paths.items())
    result = deliver(report(), Settings(outputs=outputs))
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.html", "a.prom"]
    assert ["a.csv cannot be written" in error.message for error in result.errors] == [True, False]
    assert "tfaudit_complete 0" in (tmp_path / "a.prom").read_text()
    assert exit_code(result) == 1
