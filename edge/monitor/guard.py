"""Who may see the pages, and what a browser may do with them."""

import base64
import hmac
import ipaddress
import time
from collections import defaultdict
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    # Bars are sized by style attributes.
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}
MAX_GUESSES = 10  # different ones, from one address: a page left open with an old password repeats itself
MAX_GUESSERS = 1000
GUESSES_KEPT_S = 60


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app, self._password = app, password
        self._guesses: defaultdict[str, set[int]] = defaultdict(set)
        self._forget_s = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Headers(scope=scope), scope["client"][0]) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, address: str) -> Response | None:
        if self._password is None:
            # A web page elsewhere can point its own name at 127.0.0.1, but it cannot hide that name.
            if is_loopback(_host_of(headers)):
                return None
            return PlainTextResponse("Open this page as localhost, or give edge-monitor a --password-file.", 403)
        if time.monotonic() > self._forget_s or len(self._guesses) > MAX_GUESSERS:
            self._guesses.clear()
            self._forget_s = time.monotonic() + GUESSES_KEPT_S
        if len(self._guesses[address]) >= MAX_GUESSES:
            return PlainTextResponse("Too many wrong passwords. Try again in a minute.", 429)
        if hmac.compare_digest(guess := _password_of(headers), self._password.encode()):
            return None
        self._guesses[address].add(hash(guess))
        challenge = {"WWW-Authenticate": 'Basic realm="Catchline", charset="UTF-8"'}
        return PlainTextResponse("Log in with any user name and the monitor's password.", 401, challenge)


def _host_of(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _password_of(headers: Headers) -> bytes:
    try:
        return base64.b64decode(headers.get("authorization", "").partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""
