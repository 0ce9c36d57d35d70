"""A real S3-compatible server on loopback, and a front for it that counts requests and can fail."""

import http.client
import json
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from redledger.demo.loopback import free_port
from tests.flows.daemons import started, while_alive
from tests.servers import Reply, serve

BUCKET = "evidence"
KEYS = {"AWS_ACCESS_KEY_ID": "test-key-id-7c1e", "AWS_SECRET_ACCESS_KEY": "test-secret-key-90b4d2"}
WEED = shutil.which("weed", path=Path(__file__).parents[2] / ".tools" / "seaweedfs" / "bin") or shutil.which("weed")


@contextmanager
def s3_server(folder):
    """A client of a SeaweedFS that has one empty bucket."""
    key, secret = KEYS.values()
    identity = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {name: free_port() for name in names}
    options = {
        **ports,
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 200,
        "volume.max": 50,
        "volume.minFreeSpace": "10MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    client = botocore.session.get_session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        config=Config(retries={"total_max_attempts": 1}),
    )

    def is_ready():
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 4096)

    with started([WEED, "server", *(f"-{name}={value}" for name, value in options.items())], folder, "weed") as weed:
        while_alive(weed, is_ready)
        yield client
    for port in ports.values():  # it cannot be told to put these elsewhere
        for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
            leftover.unlink()


class Front:
    """Passes requests on. It hangs up before one that `fails` and after one that `loses_reply`, or gives `answer`."""

    def __init__(self, server):
        self._server, self._fetched = urlsplit(server), []
        self.fails = self.loses_reply = lambda method, key: False
        self.answer = lambda request: None

    def __call__(self, request):
        key = unquote(urlsplit(request.path).path).removeprefix(f"/{BUCKET}").removeprefix("/").partition("/")[2]
        if self.fails(request.method, key):
            return None
        if reply := self.answer(request):
            return reply
        connection = http.client.HTTPConnection(self._server.hostname, self._server.port)
        headers = {name: value for name, value in request.headers.items() if name != "Expect"}
        with suppress(ConnectionError):  # the server refuses a conditional write without reading all of its body
            connection.request(request.method, request.path, request.body, headers)
        with connection.getresponse() as reply:
            kept = {name: reply.headers[name] for name in ("ETag", "Last-Modified") if name in reply.headers}
            answer = Reply(reply.read(), reply.status, kept)
        connection.close()
        if (request.method, answer.status) == ("GET", 200) and key:
            self._fetched.append(key)
        return None if self.loses_reply(request.method, key) else answer

    def fetched(self):
        """The objects that were downloaded since the last call."""
        fetched, self._fetched = self._fetched, []
        return fetched


@contextmanager
def front_of(client):
    front = Front(client.meta.endpoint_url)
    with serve(front) as front.url:
        yield front
