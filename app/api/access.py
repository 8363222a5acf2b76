"""Who may call: holders of a key, or with no keys, only programs and pages of this machine."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from http import HTTPStatus
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from drawbridge.app.api.problems import problem
from drawbridge.app.errors import CannotStart, Refused
from drawbridge.app.settings import Settings

DEFAULT_OWNER = "default"
"""Owns the jobs made with no key or with the generated one."""

_ENTRY = re.compile(r"(?:(?P<name>[\w.@-]+):)?(?P<key>[A-Za-z0-9._~+/=-]{16,})")
_HOST = re.compile(r"\[(?P<ipv6>[^]]+)\](:\d+)?|(?P<name>[^:]+)(:\d+)?")
_READ_METHODS = ("GET", "HEAD", "OPTIONS")


class Keys:
    """Entries of the form `key` or `name:key`. Keys with the same name share their jobs, which allows rotation."""

    def __init__(self, entries: str, metrics_entries: str = "") -> None:
        self._owners = _parse(entries, "DRAWBRIDGE_API_KEYS")
        self._monitors = _parse(metrics_entries, "DRAWBRIDGE_METRICS_KEYS")

    @property
    def required(self) -> bool:
        return bool(self._owners)

    def owner(self, key: str | None) -> str:
        if not self.required:
            return DEFAULT_OWNER
        if owner := _find(self._owners, key):
            return owner
        if self.reads_all_metrics(key):
            raise Refused(HTTPStatus.FORBIDDEN, "This key may only read /metrics.")
        detail = "This API key is not known." if key else "Send an API key: -H 'Authorization: Bearer KEY'."
        raise Refused(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})

    def reads_all_metrics(self, key: str | None) -> bool:
        return not self.required or _find(self._monitors, key) is not None


def _parse(entries: str, variable: str) -> list[tuple[bytes, str]]:
    """Each key's digest and name."""
    keys = []
    for position, entry in enumerate(re.split(r"[,\s]+", entries.strip(", \n")) if entries else (), start=1):
        if not (parts := _ENTRY.fullmatch(entry)):
            form = "`key` or `name:key`, where a key is 16 or more letters, digits or any of . _ ~ + / = -"
            raise CannotStart(f"Entry {position} of {variable} is not {form}")
        digest = _digest(parts["key"])
        keys.append((digest, parts["name"] or f"#{digest.hex()[:32]}"))
    return keys


def _find(keys: list[tuple[bytes, str]], key: str | None) -> str | None:
    digest = _digest(key or "")
    names = [name for known, name in keys if hmac.compare_digest(known, digest)]
    return names[0] if names else None


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def load_keys(settings: Settings, address: str) -> Keys:
    """The configured keys. With none, a server that listens on an address beyond this machine makes its own."""
    monitors = settings.metrics_keys.get_secret_value() if settings.metrics_keys else ""
    if settings.api_keys:
        return Keys(settings.api_keys.get_secret_value(), monitors)
    if _is_loopback(address):
        return Keys("")
    return Keys(f"{DEFAULT_OWNER}:{_generated_key(settings.data_dir / 'api-key')}", monitors)


def _generated_key(path: Path) -> str:
    if not path.exists():
        key, draft = secrets.token_urlsafe(32), path.with_suffix(".new")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            print(key, file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(path)
        print(f"This server needs an API key. Here it is, shown once and kept in {path}:\n{key}", flush=True)
    return path.read_text().strip()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class LocalOnly:
    """Middleware for a server with no keys. It stops a web page from reaching in through the user's own browser."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = _objection(scope["method"], Headers(scope=scope))
        await (problem(HTTPStatus.FORBIDDEN, objection) if objection else self._app)(scope, receive, send)


def _objection(method: str, headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not ((parts := _HOST.fullmatch(host)) and _is_loopback(parts["ipv6"] or parts["name"])):
        return "With no API keys, this server answers only as localhost. Set DRAWBRIDGE_API_KEYS to use another name."
    own_origin = f"http://{host}"
    from_this_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if method in _READ_METHODS or (from_this_site and headers.get("origin", own_origin) == own_origin):
        return None
    return "With no API keys, this server takes no changes from a page of another site."
