"""Real S3, HTTP and Redis servers on loopback. Each has a `url`, and `variables` for it."""

import hashlib
import os
import re
import socket
import subprocess

import pytest
from harness import ROOT, need_program, wait_until
from redis_server import Redis, free_port

KEY = "GK" + "0123456789ab" * 2
SECRET = "5ec12e7a" * 8


def server_program(name):
    for folder in "s3/bin", "servers/usr/sbin":
        if (path := ROOT / ".deps" / folder / name).exists():
            return path
    return pytest.skip(f"{name} is not installed; scripts/setup --all does that")


def certificate(folder, names="DNS:localhost,IP:127.0.0.1"):
    """Makes one that has signed itself, under the names that MinIO looks for."""
    folder.mkdir(parents=True, exist_ok=True)
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    # An openssl that was unpacked without root cannot find the system's configuration.
    files = ["-config", os.devnull, "-keyout", "private.key", "-out", "public.crt"]
    extensions = ["-addext", "basicConstraints=CA:TRUE", "-addext", f"subjectAltName={names}"]
    openssl = [need_program("openssl"), *command.split(), *files, *extensions]
    subprocess.run(openssl, cwd=folder, check=True, capture_output=True)
    return folder / "public.crt"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, free_port()

    def run(self, *command, **variables):
        self.command, self.env = command, {**os.environ, "HOME": str(self.folder), **variables}
        self.start()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        wait_until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()


class S3(Server):
    """Its own requests are signed by curl, and so do not rest on hawk's signing."""

    ca_file = None

    def request(self, method, path, body=b""):
        command = [need_program("curl"), "-sSf", "--noproxy", "*", "-X", method]
        command += ["--aws-sigv4", f"aws:amz:{self.region}:s3", "--user", f"{KEY}:{SECRET}"]
        command += ["-H", f"x-amz-content-sha256: {hashlib.sha256(body).hexdigest()}"]
        command += ["--cacert", self.ca_file] if self.ca_file else []
        command += ["--data-binary", "@-"] if body else []
        done = subprocess.run(
            [*command, self.endpoint + path], input=body, capture_output=True, check=False
        )
        return done.stdout if done.returncode == 0 else None

    def make_bucket(self):
        wait_until(lambda: self.request("PUT", "/kernels") is not None)
        self.url = "s3://kernels/team/a"
        self.variables = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            **({"AWS_CA_BUNDLE": str(self.ca_file)} if self.ca_file else {}),
        }

    def objects(self, part=""):
        keys = re.findall(r"<Key>(.*?)</Key>", self.request("GET", "/kernels?list-type=2").decode())
        return [f"/kernels/{key}" for key in keys if part in key]


class Minio(S3):
    region = "us-east-1"

    def __init__(self, folder):
        super().__init__(folder)
        self.ca_file = certificate(folder / "certificates")
        self.endpoint = f"https://127.0.0.1:{self.port}"
        options = f"--quiet --address 127.0.0.1:{self.port} --certs-dir certificates"
        off = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        login = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET}
        self.run(server_program("minio"), "server", *options.split(), "data", **off, **login)
        self.make_bucket()


class Garage(S3):
    """It is strict about signatures, and ignores conditions."""

    region = "garage"

    def __init__(self, folder):
        super().__init__(folder)
        self.endpoint, rpc = f"http://127.0.0.1:{self.port}", f"127.0.0.1:{free_port()}"
        (folder / "garage.toml").write_text(f"""
            metadata_dir = "meta"
            data_dir = "data"
            db_engine = "sqlite"
            replication_factor = 1
            rpc_secret = "{SECRET}"
            rpc_bind_addr = "{rpc}"
            rpc_public_addr = "{rpc}"
            [s3_api]
            s3_region = "{self.region}"
            api_bind_addr = "127.0.0.1:{self.port}"
        """)
        self.run(server_program("garage"), "-c", "garage.toml", "server")
        node = self.admin("node id -q").partition("@")[0]
        self.admin(f"layout assign -z z -c 1G {node}")
        self.admin("layout apply --version 1")
        self.admin(f"key import --yes {KEY} {SECRET}")
        self.admin(f"key allow --create-bucket {KEY}")
        self.make_bucket()

    def admin(self, words):
        command = [server_program("garage"), "-c", "garage.toml", *words.split()]
        return subprocess.check_output(command, cwd=self.folder, text=True, stderr=subprocess.PIPE)


class Nginx(Server):
    """WebDAV over TLS. It logs each request's method, path and Authorization header."""

    def __init__(self, folder, rules=""):
        super().__init__(folder)
        self.ca_file, self.files = certificate(folder / "tls"), folder / "files"
        (self.files / "hawk").mkdir(parents=True)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
              {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
              log_format short '$request_method $uri $http_authorization';
              access_log requests short;
              server {{
                listen 127.0.0.1:{self.port} ssl;
                ssl_certificate tls/public.crt; ssl_certificate_key tls/private.key;
                root files; dav_methods PUT; client_max_body_size 0;
                {rules}
              }}
            }}
        """)
        self.origin = f"https://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/hawk"
        self.variables = {"HAWK_CACHE_REMOTE_CA_FILE": str(self.ca_file)}
        self.run(server_program("nginx"), "-e", "log", "-p", folder, "-c", "nginx.conf")

    def requests(self):
        return (self.folder / "requests").read_text().splitlines()


def tls_options(ca_file):
    files = ["--tls-cert-file", ca_file, "--tls-key-file", ca_file.with_name("private.key")]
    return [*files, "--tls-ca-cert-file", ca_file, "--tls-auth-clients", "no"]


class RedisCluster:
    """Its servers are on three addresses of the loopback interface."""

    def __init__(self, folder, has_tls=True, password="hunter2"):
        ca_file = certificate(folder / "tls", "DNS:localhost")
        self.nodes, self.addresses = [], []
        for number in range(3):
            (folder / str(number)).mkdir()
            host, port, bus = f"127.0.0.{number + 1}", free_port(), free_port()
            options = ["--bind", host, "--cluster-announce-ip", host, "--cluster-enabled", "yes"]
            options += ["--cluster-port", str(bus), "--port", "0" if has_tls else str(port)]
            if has_tls:
                options += [*tls_options(ca_file), "--tls-port", str(port), "--tls-cluster", "yes"]
            node = Redis(folder / str(number), *options)
            node("CLUSTER", "ADDSLOTSRANGE", number * 5462, min(number * 5462 + 5461, 16383))
            for other in self.nodes:
                other("CLUSTER", "MEET", host, port, bus)
            self.nodes.append(node)
            self.addresses.append((host, port))
        for node in self.nodes:
            wait_until(lambda node=node: b"cluster_state:ok" in node("CLUSTER", "INFO"))
            if password:
                node("CONFIG", "SET", "requirepass", password)
                node("AUTH", password)
        login = f":{password}@" if password else ""
        self.url = f"{'rediss' if has_tls else 'redis'}://{login}localhost:{self.addresses[0][1]}"
        self.variables = {"HAWK_CACHE_REMOTE_CA_FILE": str(ca_file)}

    def stop(self):
        for node in self.nodes:
            node.stop()
