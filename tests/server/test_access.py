import ssl
import subprocess

import grpc
import pytest
import urllib3

from playhead.server import embedded
from tests.support.otlp import bearer, call, http, one_session, post
from tests.support.processes import playhead, playhead_json


def status_of(server, path, token=None, **headers):
    headers |= {"Content-Type": "application/json"} | (bearer(token) if token else {})
    body = b'{"name": "all", "sessions": ["0"]}' if "cohorts" in path else b"{}"
    return http.request("POST", f"{server.url}/api/v1/{path}", body=body, headers=headers).status


def test_each_scope_opens_only_its_own_doors(db):
    made = {
        s: playhead("tokens", "create", s, "--scope", s, "--db", db).stdout.strip() for s in ("ingest", "read", "write")
    }
    with embedded(db) as server:
        tokens = [None, "wrong", *made.values()]
        sent = [post(server.url, one_session(), headers=token and bearer(token)).status for token in tokens]
        assert sent == [401, 401, 200, 403, 200]
        assert [status_of(server, "sessions/list", token) for token in tokens] == [401, 401, 403, 200, 200]
        assert [status_of(server, "cohorts/create", token) for token in tokens] == [401, 401, 403, 403, 200]
        assert status_of(server, "tokens/create", made["write"]) == 403
        with pytest.raises(grpc.RpcError) as refused:
            call(server.grpc_address, one_session())
        assert refused.value.code() == grpc.StatusCode.UNAUTHENTICATED
        assert not any(secret in repr(server.store.tokens.list()) for secret in made.values())


def test_another_address_needs_a_token():
    assert "token" in playhead("serve", "--host", "0.0.0.0", exits=64).stderr


def test_the_loopback_default_refuses_other_sites(server):
    assert status_of(server, "sessions/list") == 200
    assert status_of(server, "sessions/list", Host="elsewhere.example") == 403
    assert status_of(server, "sessions/list", Origin="https://elsewhere.example") == 403


def test_tls_on_both_ports(tmp_path):
    options = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *options.split()], check=True, capture_output=True)
    with embedded("store.db", tls_cert=tmp_path / "cert", tls_key=tmp_path / "key") as server:
        client = urllib3.PoolManager(ssl_context=ssl.create_default_context(cafile="cert"))
        assert server.url.startswith("https") and post(server.url, one_session(1), client=client).status == 200
        call(
            server.grpc_address,
            one_session(2),
            credentials=grpc.ssl_channel_credentials((tmp_path / "cert").read_bytes()),
        )
        assert server.store.sessions.count() == 2


def test_the_command_line_works_the_same_through_a_server(plain):
    project = plain()
    exported = playhead("sessions", "export").stdout
    with embedded("other.db", token="a-long-enough-secret") as server:
        assert "PLAYHEAD_TOKEN" in playhead("sessions", "list", "--server", server.url, exits=None).stderr
        project.env |= {"PLAYHEAD_SERVER": server.url, "PLAYHEAD_TOKEN": "a-long-enough-secret"}
        assert project.json("import", "-", stdin=exported)["sessions"] == 2
        assert playhead("sessions", "export", env=project.env).stdout == exported
        project.json("cohort", "create", "all")
        assert project.run()["id"] == server.store.runs.list()[0].id
    assert playhead_json("runs", "list") == []


def test_health_and_metrics(server):
    post(server.url, one_session())
    assert [http.request("GET", server.url + path).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert b"playhead_" in http.request("GET", f"{server.url}/metrics").data
