"""Where a callback may go, and how it is signed, as Standard Webhooks specifies."""

import base64
import hmac

import httpx

from drawbridge.app.settings import Settings

_DEFAULT_PORTS = {"http": 80, "https": 443}


def objection(settings: Settings, owner: str, address: str) -> str | None:
    """Why a callback may not go there. The parser is the sender's, so that both see the same host."""
    if not settings.allowed_callback_hosts:
        return "This server sends no callbacks. Its operator can list the hosts to allow in DRAWBRIDGE_CALLBACK_HOSTS."
    if not settings.callback_keys(owner):
        return (
            "This server has no secret to sign your callbacks. Its operator can add one to DRAWBRIDGE_CALLBACK_SECRETS."
        )
    try:
        url = httpx.URL(address)
        host = url.raw_host.decode()
    except httpx.InvalidURL, ValueError:
        return "callback_url is not a URL."
    if url.scheme not in _DEFAULT_PORTS or not host:
        return "callback_url must begin with https:// or http:// and a host."
    port = _DEFAULT_PORTS[url.scheme] if url.port is None else url.port
    if {(host, None), (host, port)}.isdisjoint(settings.allowed_callback_hosts):
        return f"Callbacks may not go to '{host[:100]}', port {port}. The server's operator lists the hosts to allow."
    return None


def signed_headers(settings: Settings, owner: str, message_id: str, seconds: int, body: bytes) -> dict[str, str]:
    """There is a signature for each of the owner's secrets, so that one can be replaced with no gap."""
    content = f"{message_id}.{seconds}.".encode() + body
    digests = (hmac.digest(key, content, "sha256") for key in settings.callback_keys(owner))
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests),
    }
