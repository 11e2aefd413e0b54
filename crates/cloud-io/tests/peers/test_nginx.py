"""Remote reads against nginx on loopback. Run by scripts/legs/cloud-remote."""

import grp
import os
import pwd
import socket
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

SAMPLE = Path(__file__).parents[4] / "samples/cloud/scan.laz"
BOX = "500030,4100030,500034,4100034"
CONFIG = """
user {account}; daemon off; master_process off; pid {root}/pid; error_log stderr;
events {{}}
http {{
    log_format ranges '$status $http_range $body_bytes_sent';
    access_log {root}/log ranges;
    client_body_temp_path {root}; proxy_temp_path {root}; fastcgi_temp_path {root};
    uwsgi_temp_path {root}; scgi_temp_path {root};
    gzip on; gzip_types *;
    server {{
        listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl;
        ssl_certificate {root}/server.pem; ssl_certificate_key {root}/server.key;
        root {root};
        location /whole/ {{ alias {root}/; max_ranges 0; }}
        location = /moved.sec {{ return 302 /scan.sec; }}
        location = /mark {{ return 204; }}
    }}
}}
"""


def cloud(*arguments, trust=None):
    environment = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    environment |= {"SSL_CERT_FILE": str(trust)} if trust else {}
    command = ["tercet", "cloud", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, timeout=100)


def certify(root, name, *options):
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*command, f"/CN={name}", *files, *options], cwd=root, check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    cloud("encode", SAMPLE, "--chunk", 512, "-o", root / "scan.sec").check_returncode()
    (root / "scan.laz").write_bytes(SAMPLE.read_bytes())
    certify(root, "authority")
    certify(root, "stranger")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    certify(root, "server", "-CA", "authority.pem", "-CAkey", "authority.key", *leaf)
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        plain, secure = a.getsockname()[1], b.getsockname()[1]
    account = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    config = CONFIG.format(root=root, plain=plain, secure=secure, account=account)
    (root / "nginx.conf").write_text(config)

    def requests():
        """The requests since the last call, once nginx has logged them all."""
        with socket.create_connection(("127.0.0.1", plain)) as mark:
            mark.sendall(b"GET /mark HTTP/1.0\r\n\r\n")
            mark.makefile("rb").read()
        lines = [line.split() for line in (root / "log").read_text().splitlines()]
        (root / "log").write_text("")
        return [(int(status), int(size)) for status, _, size in lines if status != "204"]

    with subprocess.Popen(["nginx", "-e", "stderr", "-c", root / "nginx.conf"]) as server:
        try:
            while not (root / "pid").exists():
                assert server.poll() is None
                time.sleep(0.05)
            http, https = f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
            yield SimpleNamespace(root=root, http=http, https=https, requests=requests)
        finally:
            server.terminate()


def query(place, trust=None):
    result = cloud("query", place, "--box", BOX, "-o", "-", trust=trust)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_small_query_takes_two_round_trips_before_its_chunks(site):
    site.requests()
    shown = cloud("show", f"{site.http}/scan.sec").stdout
    assert shown == cloud("show", site.root / "scan.sec").stdout
    index = site.requests()
    assert query(f"{site.http}/scan.sec") == query(site.root / "scan.sec")
    requests = site.requests()
    assert [status for status, _ in index] == [206, 206] and requests[:2] == index
    assert 1 <= len(requests[2:]) <= 3
    assert sum(size for _, size in requests) < (site.root / "scan.sec").stat().st_size / 5


def test_https_needs_a_trusted_certificate(site):
    url = f"{site.https}/scan.sec"
    assert query(url, site.root / "authority.pem") == query(site.root / "scan.sec")
    refused = cloud("show", url, trust=site.root / "stranger.pem")
    assert refused.returncode == 2 and b"certificate" in refused.stderr


@pytest.mark.parametrize("path, first_status", [("whole/scan.sec", 200), ("moved.sec", 302)])
def test_no_ranges_and_redirects(site, path, first_status):
    site.requests()
    assert query(f"{site.http}/{path}") == query(site.root / "scan.sec")
    statuses = [status for status, _ in site.requests()]
    assert statuses[0] == first_status and set(statuses[1:]) <= {206}


def test_whole_files_and_missing_ones(site):
    las = cloud("decode", site.root / "scan.sec", "-o", "-").stdout
    assert cloud("decode", f"{site.http}/scan.sec", "-o", "-").stdout == las
    assert cloud("verify", f"{site.http}/scan.sec").returncode == 0
    stream = cloud("encode", f"{site.http}/scan.laz", "-o", "-").stdout
    (site.root / "stream.sec").write_bytes(stream)
    assert query(f"{site.http}/stream.sec") == query(site.root / "scan.sec")
    missing = cloud("show", f"{site.http}/missing.sec")
    assert missing.returncode == 2 and b"404" in missing.stderr
