"""The objects under a store's address."""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import botocore.session
from botocore import exceptions
from botocore.config import Config

from redledger.spec.errors import StoreError
from redledger.warehouse.location import Address, is_safe_name
from redledger.warehouse.store import replacing

T = TypeVar("T")
R = TypeVar("R")
_AT_ONCE = 8
_TRIES, _CONNECT_S, _READ_S = 5, 5, 10
_DOWN_S = 5
"""For this long after a request has used up its tries, others fail at once, so that their waits do not add up."""
_MISSING = ("NoSuchKey", "404")
_OVERTAKEN = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_KEYS = (
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. "
    "For the role of an EC2 instance, set AWS_EC2_METADATA_DISABLED=false."
)

_log = logging.getLogger(__name__)


class BucketError(StoreError):
    """The bucket could not be reached, or refused a request."""


@dataclass(frozen=True)
class Object:
    content: bytes
    etag: str
    age_s: float
    """By the server's clock."""


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    pool = ThreadPoolExecutor(_AT_ONCE, "redledger-bucket")
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def _client() -> Any:
    if not (logger := logging.getLogger("botocore")).level:
        logger.setLevel(logging.WARNING)  # below that, it logs each request's headers
    session = botocore.session.get_session()
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    retries = {"mode": "standard", "total_max_attempts": session.get_config_variable("max_attempts") or _TRIES}
    config = Config(connect_timeout=_CONNECT_S, read_timeout=_READ_S, retries=retries, max_pool_connections=32)
    return session.create_client("s3", region_name=os.environ.get("AWS_REGION") or None, config=config)


class Bucket:
    """Names are relative to the address. Every method raises BucketError, in words that hold no credential."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.passed_over: set[str] = set()
        """What is wrong with each object that was left out, since redledger cannot have written it."""
        self._down: tuple[float, BucketError] | None = None
        try:
            with self._asking():
                self._client = _client()
        except ValueError:
            fix = "Write AWS_ENDPOINT_URL as https://HOST, and AWS_MAX_ATTEMPTS as a number."
            raise self._error("cannot be reached with these AWS settings", fix) from None
        if "@" in self._client.meta.endpoint_url:
            raise self._error("has an endpoint with a user or a password in it", _KEYS)

    def list(self, folder: str, *, shallow: bool = False) -> dict[str, str]:
        """The ETag of each object under the folder. With `shallow`, those directly in it, and its folders."""
        found: dict[str, str] = {}
        start = len(self.address.prefix)
        options = {"Bucket": self.address.bucket, "Prefix": f"{self.address.prefix}{folder}/"}
        with self._asking():
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(**options, **({"Delimiter": "/"} if shallow else {})):
                found |= {each["Prefix"][start:-1]: "" for each in page.get("CommonPrefixes", ())}
                found |= {each["Key"][start:]: each["ETag"] for each in page.get("Contents", ())}
        names = {name for name in found if not name.endswith("/")}  # a console makes those for empty folders
        safe = {name for name in names if is_safe_name(name) and name.startswith(f"{folder}/")}
        for name in names - safe:
            self.pass_over(name, "has a name that no file may have")
        return {name: found[name] for name in sorted(safe)}

    def pass_over(self, name: str, problem: str) -> None:
        if (text := f"The object {name!a} {problem}.") not in self.passed_over:
            _log.warning("Passed over: %s", text)
            self.passed_over.add(text)

    def etag(self, name: str) -> str | None:
        reply = self._request("head_object", name, _MISSING)
        return str(reply["ETag"]) if reply else None

    def read(self, name: str) -> Object | None:
        if not (reply := self._request("get_object", name, _MISSING)):
            return None
        now = reply["ResponseMetadata"]["HTTPHeaders"].get("date")
        age_s = (parsedate_to_datetime(now) - reply["LastModified"]).total_seconds() if now else 0
        with self._asking():
            return Object(reply["Body"].read(), reply["ETag"], max(age_s, 0))

    def download(self, name: str, path: Path) -> str | None:
        """The ETag of what was written, or None if there is no such object."""
        if not (reply := self._request("get_object", name, _MISSING)):
            return None
        with self._asking(), replacing(path) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(reply["Body"], file)
        return str(reply["ETag"])

    def put(self, name: str, body: bytes | IO[bytes]) -> str:
        return str(self._request("put_object", name, (), Body=body)["ETag"])

    def put_if(self, name: str, body: bytes | IO[bytes], etag: str | None) -> str | None:
        """Writes only if the object has this ETag, or with None if it does not exist. Returns the new one if it did."""
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        reply = self._request("put_object", name, _OVERTAKEN, Body=body, **condition)
        return str(reply["ETag"]) if reply else None

    def copy(self, source: str, name: str) -> str | None:
        """The copy's ETag, or None if the source is gone."""
        original = {"Bucket": self.address.bucket, "Key": self.address.prefix + source}
        reply = self._request("copy_object", name, _MISSING, CopySource=original)
        # Some servers leave out the quotes here, and only here.
        return '"{}"'.format(reply["CopyObjectResult"]["ETag"].strip('"')) if reply else None

    def delete(self, names: Iterable[str]) -> None:
        in_parallel(lambda name: self._request("delete_object", name, _MISSING), names)

    def require_conditions(self, name: str, content: bytes) -> None:
        """Offers an object that exists its own content again, on two conditions that are false."""
        if self.put_if(name, content, None) or self.put_if(name, content, f'"{"0" * 32}"'):
            raise self._unconditional()

    def _unconditional(self) -> BucketError:
        problem = "is on a server that does not honour conditional writes, so writers would overwrite each other"
        return self._error(problem, "Use a server that honours If-None-Match and If-Match, or a local folder.")

    def _request(self, operation: str, name: str, expected: tuple[str, ...], **options: Any) -> Any:
        """The reply, or None for an error with an `expected` code."""
        with self._asking():
            try:
                call = getattr(self._client, operation)
                return call(Bucket=self.address.bucket, Key=self.address.prefix + name, **options)
            except exceptions.ClientError as error:
                if (code := error.response["Error"].get("Code")) in expected:
                    return None
                if code == "NotImplemented" and expected is _OVERTAKEN:
                    raise self._unconditional() from None
                raise

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """A server's own message may quote the request, so only its code is shown."""
        if self._down and time.monotonic() < self._down[0]:
            raise self._down[1]
        try:
            yield
        except exceptions.ClientError as error:
            code = ascii(error.response["Error"].get("Code"))[1:-1][:60]
            if error.response["ResponseMetadata"].get("HTTPStatusCode", 0) >= 500:
                raise self._outage(code) from None
            if code == "NoSuchBucket":
                raise self._error("is in a bucket that does not exist", "Create it, or correct the address.") from None
            fix = "Check the keys and the region, and that the keys may list, get, put and delete under this prefix."
            raise self._error(f"refused a request ({code})", fix) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
            raise self._outage(type(error).__name__) from None
        except exceptions.BotoCoreError as error:
            raise self._error(f"cannot be used with these AWS settings ({type(error).__name__})", _KEYS) from None

    def _outage(self, cause: str) -> BucketError:
        error = self._error(f"cannot be reached ({cause})", "Check the network and AWS_ENDPOINT_URL, and try again.")
        self._down = time.monotonic() + _DOWN_S, error
        return error

    def _error(self, problem: str, fix: str) -> BucketError:
        return BucketError(problem, file=str(self.address), fix=fix)
