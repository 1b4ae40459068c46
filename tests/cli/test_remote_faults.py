"""A remote that is sick, tampered with, or behind a password."""

import hashlib
import hmac
import struct
import time

import pytest
from fleet import Fleet, counters
from redis_server import Redis, SickServer, free_port

SECRET = "s3cret/p@ss:word"
KEY = "0123456789abcdef" * 5


def trickle(connection):
    connection.sendall(b"$100000\r\n")
    while True:
        connection.sendall(b"x")
        time.sleep(0.02)


SICKNESSES = {
    "stalls": (lambda _: None, "did not answer"),
    "answers half, then stalls": (lambda c: c.sendall(b"$100\r\nhalf"), "did not answer"),
    "answers half, then leaves": (lambda c: (c.sendall(b"$100\r\nhalf"), c.close()), "closed"),
    "trickles": (trickle, "did not answer"),
    "fails": (lambda c: c.sendall(b"-ERR no\r\n"), "'ERR no'"),
    "speaks HTTP": (lambda c: c.sendall(b"HTTP/1.1 400 Bad\r\n"), "as Redis does"),
    "claims a huge array": (lambda c: c.sendall(b"*2000000000\r\n"), "as Redis does"),
}


def build_twenty(node):
    """The warnings of twenty misses, each in a process of its own."""
    return [w for i in range(20) for w in node.build("a.echo", f"-DN={i}").json["warnings"]]


@pytest.mark.parametrize("sickness", SICKNESSES)
def test_a_sick_remote_costs_one_try_and_one_warning(ws, sickness):
    answer, cause = SICKNESSES[sickness]
    server = SickServer(answer)
    node = Fleet(ws, server.url).node(HAWK_CACHE_REMOTE_TIMEOUT="0.5")
    (warning,) = build_twenty(node)
    server.stop()
    assert warning["name"] == "remote-unavailable"
    assert cause in warning["message"]
    assert len(server.connections) == 1
    counted = counters(node)
    assert (counted["errors"], counted["skipped"], counted["misses"]) == (1, 20, 0)
    assert counted["paused_seconds"] > 0


def test_a_refusing_remote_is_tried_again_after_the_pause(ws):
    node = Fleet(ws, f"redis://127.0.0.1:{free_port()}").node(HAWK_CACHE_REMOTE_TIMEOUT="1")
    (warning,) = build_twenty(node)
    assert "refused" in warning["message"]
    assert "Connection refused" in node.run("build", "a.echo", "--set", "compile=false").err
    node.ok("cache", "clear")
    node.env["HAWK_CACHE_REMOTE_TIMEOUT"] = "1ms"
    assert node.build("a.echo").warnings == ["remote-unavailable"]
    time.sleep(0.1)
    assert node.build("a.echo", "-DOTHER").warnings == ["remote-unavailable"]


def test_a_full_remote_is_only_read_until_the_doctor_finds_it_well(fleet, redis):
    fleet.node().build("a.echo", "-DOLD")
    redis("CONFIG", "SET", "maxmemory", 1)
    node = fleet.node()
    node.limit_path()
    (warning,) = build_twenty(node)
    assert "OOM" in warning["message"]
    assert node.build("a.echo", "-DOLD").entry["origin"] == "remote"

    def verdict():
        checks = node.run("doctor", "--json").json["checks"]
        return next(each["status"] for each in checks if each["subject"] == "remote")

    assert verdict() == "problem"
    redis("CONFIG", "SET", "maxmemory", 0)
    redis("ACL", "SETUSER", "default", "-lpush")
    assert verdict() == "problem"
    redis("ACL", "SETUSER", "default", "+lpush")
    assert verdict() == "ok"
    node.build("a.echo", "-DNEW")
    assert len(redis.entries()) == 2


def keyed(fleet, key=KEY):
    node = fleet.node()
    node.env["HAWK_CACHE_REMOTE_KEY_FILE"] = str(node.write(node.root / "key", key))
    return node


def content_of(key, body):
    text = key.removeprefix(b"hawk:v1:")
    name = text[:1] + bytes.fromhex(text[1:].decode())
    return hashlib.sha256(struct.pack("<Q", len(name)) + name + body).digest()


def sealed_with(signature, name, body):
    checksum = hashlib.sha256(content_of(name, body) + signature).digest()
    return b"hawk\1" + checksum + signature + body


@pytest.mark.parametrize("key", [KEY, KEY[:20]])
def test_the_sealed_format_is_pinned(fleet, redis, key):
    keyed(fleet, key).build("a.echo")
    (name,) = redis.entries()
    sealed = redis("LINDEX", name, 0)
    signature = hmac.digest(key.encode(), content_of(name, sealed[69:]), "sha256")
    assert sealed == sealed_with(signature, name, sealed[69:])
    assert sealed[69:73] == b"\x28\xb5\x2f\xfd"
    assert redis("TTL", name) > 29 * 86400


def test_a_tampered_entry_is_never_used(fleet, redis):
    evil = fleet.node()
    evil.write("a.echo", "evil")
    evil.build("a.echo")
    (evil_name,) = redis.entries()
    other = redis("LINDEX", evil_name, 0)
    redis("FLUSHALL")
    keyed(fleet).build("a.echo")
    (name,) = redis.entries()
    good = redis("LINDEX", name, 0)
    forged = sealed_with(good[37:69], name, good[69:].replace(b"text", b"evil"))
    flips = [
        good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in (0, 4, 9, 50, 80, len(good) - 1)
    ]
    for bad in [*flips, good[:-1], good[:20], b"", good + b"x", other, forged, None]:
        redis("DEL", name)
        redis("SET", name, "no list") if bad is None else redis("LPUSH", name, bad)
        node = keyed(fleet)
        outcome = node.build("a.echo")
        assert (outcome.entry["hit"], node.output(outcome)) == (False, b"text")
        assert (outcome.warnings, counters(node)["rejected"]) == (["remote-rejected"], 1)
        assert keyed(fleet).build("a.echo").entry["origin"] == "remote"

    # So it is the signature that stops the forgery.
    redis("LPUSH", name, forged)
    trusting = fleet.node()
    assert trusting.output(trusting.build("a.echo")) == b"evil"


def test_only_the_same_key_opens_an_entry(fleet):
    fleet.node().build("a.echo")
    assert "not signed" in keyed(fleet).build("a.echo").err
    assert "not signed with" in keyed(fleet, KEY[::-1]).build("a.echo").err
    for saved in KEY + "\n", KEY + "\r\n", "\ufeff" + KEY:
        outcome = keyed(fleet, saved).build("a.echo")
        assert (outcome.entry["origin"], outcome.warnings) == ("remote", [])


def test_without_its_key_the_remote_is_not_used(fleet, redis):
    before = redis.connections()
    for node in keyed(fleet, "short"), fleet.node(HAWK_CACHE_REMOTE_KEY_FILE="missing"):
        outcome = node.build("a.echo")
        assert outcome.warnings == ["remote-unavailable"]
        assert "cache.remote_key_file" in outcome.err
    assert redis.connections() == before


def test_addresses_and_passwords(ws):
    redis = Redis(ws.root, "--requirepass", SECRET)
    try:
        redis("AUTH", SECRET)
        redis("ACL", "SETUSER", "rank", "on", ">other", "~hawk:*", "+@all")
        host, fleet = f"127.0.0.1:{redis.port}", Fleet(ws, "")
        urls = [
            f"redis://:{SECRET}@{host}/2",
            f"valkey://{SECRET.replace(':', '%3A')}@localhost:{redis.port}/2",
            f"redis://rank:other@{host}/2",
            f" unix://:{SECRET}@{redis.socket}?db=2 ",
        ]
        origins = [
            fleet.node(HAWK_CACHE_REMOTE=url).build("a.echo").entry["origin"] for url in urls
        ]
        assert origins == ["compiler", "remote", "remote", "remote"]
        assert redis.entries() == []

        node = fleet.node(HAWK_CACHE_REMOTE=f"redis://:wrong@{host}/2")
        assert "refused the user or the password" in node.build("a.echo", "-DA").err
        node.env["HAWK_CACHE_REMOTE"] = urls[0]
        assert node.build("a.echo").entry["origin"] == "remote"
    finally:
        redis.stop()


def test_secrets_appear_nowhere(ws):
    server = SickServer(lambda c: c.sendall(f"+OK\r\n-ERR near '{SECRET}'\r\n".encode()))
    url = server.url.replace("//", f"//:{SECRET}@")
    node = keyed(Fleet(ws, url))
    node.limit_path()
    commands = ["build a.echo --trace t.json", "explain a.echo", "config", "cache stats", "doctor"]
    commands += ["cache export archive", "init --project new.toml"]
    outcomes = [node.run(*each.split(), *more) for each in commands for more in ([], ["--json"])]
    server.stop()
    assert "near '***'" in outcomes[0].err
    assert "redis://:***@127.0.0.1" in outcomes[4].out
    slips = ["cache prune --remote URL", "cache prune --remote=URL", "config --set URL"]
    slips += ["config --set cache.remote_mode=URL", "build --set cache.remote URL"]
    outcomes += [node.run(*each.replace("URL", url).split()) for each in slips]
    for bad in (
        f"unix:///:{SECRET}@/s",
        f"ftp://:{SECRET}@h",
        f"redis://:{SECRET[:6]}",
        f"redis://h?password={SECRET[:6]}",
    ):
        node.env["HAWK_CACHE_REMOTE"] = bad
        outcomes.append(node.run("build", "a.echo"))
        assert outcomes[-1].status == 2
        assert "HAWK_CACHE_REMOTE" in outcomes[-1].err
    files = [path for path in node.root.rglob("*") if path.is_file() and path.name != "key"]
    written = b"".join(path.read_bytes() for path in files)
    for secret in SECRET[:6], KEY[:16]:
        assert not any(secret in each.out + each.err for each in outcomes)
        assert secret.encode() not in written


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("localhost:6379", "does not start with"),
        ("/shared/hawk", "does not start with"),
        ("ftp://localhost", "does not start with"),
        ("redis://", "one host"),
        ("redis://a,b", "one host"),
        ("redis://localhost:70000", "port"),
        ("redis://localhost/zero", "database"),
        ("redis://:***@localhost", "in place of the real one"),
        ("file://shared", "absolute"),
        ("unix:///" + "x" * 200, "107 bytes"),
    ],
)
def test_a_bad_address_is_an_error(ws, url, cause):
    assert cause in ws.fails(2, "setting", "config", "--set", f"cache.remote={url}")["message"]
