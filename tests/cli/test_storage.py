"""S3, HTTP, TLS and Redis Cluster, on real servers."""

import base64
import random
import shutil
import signal
import subprocess
import sys

import pytest
from fleet import Fleet, counters, outcome_of, start_all, with_kernels
from harness import need_program, unwatched, wait_until
from redis_server import Redis, free_port
from storage_servers import (
    KEY,
    SECRET,
    Garage,
    Minio,
    Nginx,
    RedisCluster,
    certificate,
    tls_options,
)


@pytest.fixture
def serve(ws):
    """Starts a server, and returns it with a fleet that uses it."""
    servers = []

    def start(kind, *args, **options):
        server = kind(ws.root / f"server{len(servers)}", *args, **options)
        servers.append(server)
        fleet = Fleet(ws, server.url)
        fleet.count = 100 * len(servers)
        fleet.shared.update(server.variables, no_proxy="*")
        return server, fleet

    yield start
    for server in servers:
        server.stop()


def findings(node):
    checks = node.run("doctor", "--json").json["checks"]
    return [(each["status"], each["message"]) for each in checks if each["subject"] == "remote"]


def only_host(node):
    """Keeps `hawk doctor` from trying the other toolchains."""
    node.limit_path("g++", "as", "ld")
    node.env.update(HAWK_NVCC_PATH="/none", HAWK_NVRTC_PATH="/none", HAWK_HIPCC_PATH="/none")
    return node


def refusal(node):
    built = node.build("a.echo")
    assert (built.entry["origin"], built.warnings) == ("compiler", ["remote-unavailable"])
    assert SECRET not in built.out + built.err
    return built.json["warnings"][0]["message"]


@pytest.mark.parametrize("kind", [Minio, RedisCluster])
def test_sixteen_nodes_compile_eight_kernels_once(serve, kind):
    server, fleet = serve(kind)
    fleet.compiler()
    nodes = [with_kernels(fleet.node(100)) for _ in range(16)]
    sources = [f"k{i}.cpp" for i in range(8)]
    outcomes = list(map(outcome_of, start_all(nodes, *sources)))
    assert [outcome.warnings for outcome in outcomes] == [[]] * 16
    assert fleet.compiles() == 8
    assert len({(node.dir / "hawk-out/k7.host.so").read_bytes() for node in nodes}) == 1
    assert nodes[-1].value(nodes[-1].build("k7.cpp")) == 107
    if kind is RedisCluster:
        assert all(node.entries() for node in server.nodes)


@pytest.mark.parametrize("kind", [Minio, Garage, Nginx])
def test_each_state_of_a_header_is_shared_and_the_doctor_knows_about_leases(serve, kind):
    _, fleet = serve(kind)
    for origin in "compiler", "remote":
        for value in 1, 2:
            node = fleet.node(value)
            built = node.build("k.cpp")
            assert (built.entry["origin"], node.value(built), built.warnings) == (origin, value, [])
    wrapped = [fleet.node(HAWK_LAUNCHER_BASE_DIR=str(fleet.root)) for _ in range(2)]
    for node in wrapped:
        assert node.run("g++", "-Iinclude", "-c", "k.cpp").status == 0
    assert wrapped[1].ok("cache", "stats").json["counters"]["hits"] == 1
    found = findings(only_host(node))
    assert found[0][0] == "ok"
    assert any("no conditional writes" in message for _, message in found) == (kind is not Minio)


@pytest.mark.parametrize("kind", [Minio, RedisCluster])
def test_a_callers_own_keys_are_shared(serve, kind):
    _, fleet = serve(kind)
    script = "import hawk; print(hawk.Cache('mine').get_or_compute('key', lambda: b'{}'))"
    for value in "first", "second":
        assert fleet.node().tool(sys.executable, "-c", script.format(value)) == "b'first'\n"


def test_s3_refuses_what_is_wrong_and_never_uses_a_tampered_object(serve, ws):
    server, fleet = serve(Minio)
    key = str(ws.write("key", "a key of this fleet's"))
    fleet.node(HAWK_CACHE_REMOTE_KEY_FILE=key).build("a.echo")
    (name,) = server.objects("v1-cache-e")
    sound = server.request("GET", name)
    server.request("DELETE", name)
    fleet.node().build("a.echo")
    unsigned = server.request("GET", name)
    flipped = sound[:-20] + bytes([sound[-20] ^ 1]) + sound[-19:]
    for damaged in flipped, sound[:-1], b"<html>", unsigned:
        server.request("PUT", name, damaged)
        built = fleet.node(HAWK_CACHE_REMOTE_KEY_FILE=key).build("a.echo")
        assert (built.entry["origin"], built.warnings) == ("compiler", ["remote-rejected"])

    assert "403 SignatureDoesNotMatch" in refusal(fleet.node(AWS_SECRET_ACCESS_KEY="wrong"))
    assert "NoSuchBucket" in refusal(fleet.node(HAWK_CACHE_REMOTE="s3://other"))
    assert "no AWS_ACCESS_KEY_ID" in refusal(fleet.node(AWS_ACCESS_KEY_ID=""))
    assert "certificate is refused" in refusal(fleet.node(AWS_CA_BUNDLE=""))
    stranger = str(certificate(ws.root / "stranger"))
    assert "certificate is refused" in refusal(fleet.node(AWS_CA_BUNDLE=stranger))

    node = fleet.node(AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="", AWS_PROFILE="team")
    lines = ["\ufeff[default]", "aws_access_key_id=x", "[team] ", f"aws_access_key_id = {KEY}"]
    node.write("../.aws/credentials", "\r\n".join([*lines, f"aws_secret_access_key = {SECRET}"]))
    assert node.build("a.echo").entry["origin"] == "remote"
    stored = b"".join(each.read_bytes() for each in node.cache.rglob("*") if each.is_file())
    assert SECRET.encode() not in stored


@pytest.mark.slow
def test_an_s3_lease_outlives_a_long_compile_and_not_its_holder(serve):
    _, fleet = serve(Minio)
    gate = fleet.root / "gate"
    fleet.compiler(f"until [ -e {unwatched(gate)} ]; do sleep 0.2; done")
    holder = fleet.node().start("build", "k.cpp")
    wait_until(lambda: fleet.compiles() == 1)
    node = fleet.node()
    waiter = node.start("build", "k.cpp", "--json")
    with pytest.raises(subprocess.TimeoutExpired):
        waiter.wait(19)
    assert fleet.compiles() == 1
    holder.send_signal(signal.SIGKILL)
    holder.communicate()
    gate.touch()
    assert node.value(outcome_of(waiter)) == 1
    assert (fleet.compiles(), counters(node)["waits"]) == (2, 1)


def test_http_credentials_never_follow_a_redirect(serve, ws):
    elsewhere, filler = serve(Nginx)
    filler.node().build("k.cpp")
    before = len(elsewhere.requests())
    server, fleet = serve(Nginx, f"location /hawk {{ return 307 {elsewhere.origin}$uri; }}")
    both = ws.write("both.crt", server.ca_file.read_text() + elsewhere.ca_file.read_text())
    fleet.shared["HAWK_CACHE_REMOTE_CA_FILE"] = str(both)
    token = str(ws.write("token", f"\ufeff{SECRET}\r\n"))

    node = fleet.node(HAWK_CACHE_REMOTE_PASSWORD_FILE=token)
    assert node.build("k.cpp").entry["origin"] == "remote"
    assert all(line.endswith(f"Bearer {SECRET}") for line in server.requests())
    node = fleet.node(2, HAWK_CACHE_REMOTE=server.url.replace("//", f"//me:{SECRET}@"))
    built = node.build("k.cpp")
    assert (node.value(built), built.warnings) == (2, ["remote-unavailable"])
    assert f"redirects to {elsewhere.origin}" in built.err
    assert SECRET not in built.out + built.err + node.run("config").out
    assert base64.b64encode(f"me:{SECRET}".encode()).decode() in server.requests()[-1]
    followed = elsewhere.requests()[before:]
    assert followed
    assert all(line.startswith("GET ") and line.endswith(" -") for line in followed)


def test_a_server_that_only_refuses_writes_is_still_read(serve):
    rules = """location /hawk {
        if (-f $document_root/full) { set $refused $request_method; }
        if ($refused = PUT) { return 507; }
    }"""
    server, fleet = serve(Nginx, rules)
    fleet.node().build("k.cpp")
    (server.files / "full").touch()
    node = fleet.node(2)
    assert "507" in node.build("k.cpp").err
    node.write("include/value.h", "#define VALUE 1\n")
    assert node.build("k.cpp").entry["origin"] == "remote"


def test_redis_over_tls_checks_the_certificate_and_its_name(ws):
    ca_file, port = certificate(ws.root / "tls", "DNS:localhost"), free_port()
    redis = Redis(ws.root, *tls_options(ca_file), "--tls-port", str(port))
    try:
        fleet = Fleet(ws, f"rediss://localhost:{port}")
        assert "certificate is refused" in refusal(fleet.node())
        message = refusal(fleet.node(HAWK_CACHE_REMOTE_CA_FILE=str(ws.root / "missing.crt")))
        assert "no certificate authority can be read" in message
        assert "see cache.remote_ca_file" in message
        fleet.shared["HAWK_CACHE_REMOTE_CA_FILE"] = str(ca_file)
        other_name = f"rediss://127.0.0.1:{port}"
        assert "certificate is refused" in refusal(fleet.node(HAWK_CACHE_REMOTE=other_name))
        assert redis.entries() == []
        # It is large enough for many records of TLS, and for the socket to fill.
        large = base64.b64encode(random.Random(1).randbytes(6 << 20))
        for origin in "compiler", "remote":
            node = fleet.node()
            node.write("a.echo", large)
            built = node.build("a.echo")
            assert (built.entry["origin"], built.warnings) == (origin, [])
    finally:
        redis.stop()


def test_a_cluster_without_tls_is_followed_but_not_told_the_password(serve):
    server, fleet = serve(RedisCluster, has_tls=False, password="")
    sources = [f"k{i}.cpp" for i in range(8)]
    with_kernels(fleet.node()).build(*sources, "--emit", "object")

    # A slot that is on its way to another server is answered with ASK.
    source, target = next(
        (a, b) for a in server.nodes for b in server.nodes if a is not b and a.entries()
    )
    key = source.entries()[0]
    slot, dump = source("CLUSTER", "KEYSLOT", key), source("DUMP", key)
    target("CLUSTER", "SETSLOT", slot, "IMPORTING", source("CLUSTER", "MYID"))
    source("DEL", key)
    source("CLUSTER", "SETSLOT", slot, "MIGRATING", target("CLUSTER", "MYID"))
    target("ASKING")
    target("RESTORE", key, 0, dump)
    node = with_kernels(fleet.node())
    assert node.build(*sources, "--emit", "object").warnings == []
    assert counters(node)["hits"] == 8

    server.nodes[0]("CONFIG", "SET", "requirepass", SECRET)
    before = [each.connections() for each in server.nodes[1:]]
    node = with_kernels(fleet.node(HAWK_CACHE_REMOTE=""))
    node.env["HAWK_CACHE_REMOTE"] = server.url.replace("//", f"//:{SECRET}@")
    assert "the password goes only to the URL's host" in node.run("explain", *sources).err
    assert [each.connections() for each in server.nodes[1:]] == before


def test_a_local_hit_loads_neither_libcurl_nor_libssl(serve):
    _, fleet = serve(Nginx)
    node = fleet.node(LD_DEBUG="files", HAWK_CHECK_FAST_PATH="")
    assert "libcurl" in node.build("k.cpp").err
    for _ in range(2):  # The first goes the long way, and the second takes its shortcut.
        loaded = node.build("k.cpp").err
        assert "libc.so" in loaded
        assert "libcurl" not in loaded
        assert "libssl" not in loaded


def test_a_missing_libcurl_is_one_warning(serve):
    _, fleet = serve(Nginx)
    node = fleet.node(LD_LIBRARY_PATH=str(fleet.root))
    for name in "libcurl.so.4", "libcurl-gnutls.so.4":
        (fleet.root / name).write_text("")
    assert "install curl" in refusal(node)


def test_a_miss_names_what_differs_from_the_toolchain_that_filled_the_remote(fleet):
    fleet.node().build("k.cpp")
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    loaded = subprocess.check_output([need_program("ldd"), cc1plus], text=True).split()
    libm = shutil.copy(next(each for each in loaded if each.endswith("/libm.so.6")), fleet.root)
    with open(libm, "ab") as library:
        library.write(b"\0")
    node = fleet.node(LD_LIBRARY_PATH=str(fleet.root))
    assert node.ok("explain", "k.cpp").changes == [("toolchain", "libm.so.6")]
    node = fleet.node(CPATH="/secret")
    assert node.ok("explain", "k.cpp").changes == [("environment", "CPATH")]
    assert fleet.node().ok("explain", "k.cpp", "-DOTHER").changes == [("new", "k.cpp")]
    assert counters(node)["hits"] == 0


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("s3://", "does not name a bucket"),
        ("s3://host:9000/bucket", "AWS_ENDPOINT_URL"),
        ("s3://bucket/a b", "only letters"),
        (f"https://me:{SECRET}@host/a?token={SECRET}", "no query"),
    ],
)
def test_a_bad_url_is_refused_and_not_shown(ws, url, words):
    ws.env["HAWK_CACHE_REMOTE"] = url
    error = ws.fails(2, "setting", "config")
    assert words in error["message"]
    assert SECRET not in error["message"]
