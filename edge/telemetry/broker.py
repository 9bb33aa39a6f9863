"""Where a broker is and how to log in to it, with every file read and checked before it is needed."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from edge.config import Mqtt
from edge.errors import UserError
from edge.text_file import read_text

PORTS = {"mqtt": 1883, "mqtts": 8883}
MAX_PASSWORD_BYTES = 4000


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None
    user: str | None
    password: str | None = field(repr=False)
    version: str

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"


def read_broker(mqtt: Mqtt) -> Broker:
    # The URL is not repeated in the message, as it may hold a password.
    mistake = UserError("the MQTT address should look like mqtt://HOST:1883 or mqtts://USER@HOST")
    try:
        parts = urlsplit(mqtt.url)
        if parts.scheme not in PORTS or not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
            raise mistake
        parts.hostname.encode("idna")
        port = parts.port or PORTS[parts.scheme]
    except ValueError:
        raise mistake from None
    user, password = (text and unquote(text) for text in (parts.username, parts.password))
    if mqtt.password_file:
        if not user or password:
            raise UserError(f"{mqtt.password_file}: goes with an address like mqtts://USER@HOST; write it that way")
        password = read_password(mqtt.password_file)
    if parts.scheme == "mqtt" and (unused := mqtt.ca_file or mqtt.cert_file or mqtt.key_file):
        raise UserError(f"{unused}: is for TLS, which mqtt:// does not use; start the address with mqtts://")
    tls = _tls_context(mqtt) if parts.scheme == "mqtts" else None
    return Broker(parts.hostname, port, tls, user, password, mqtt.version)


def read_password(path: Path) -> str:
    password = read_text(path, MAX_PASSWORD_BYTES).strip()
    if not (password and password.isprintable()):
        raise UserError(f"{path}: should hold the password, on one line, and nothing else")
    return password


def _tls_context(mqtt: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=mqtt.ca_file)
    except OSError:
        raise UserError(f"{mqtt.ca_file}: is missing, unreadable or not a PEM certificate; check it") from None
    if mqtt.cert_file:
        try:
            context.load_cert_chain(mqtt.cert_file, mqtt.key_file, password="")  # OpenSSL would ask at the terminal
        except OSError:
            raise UserError(
                f"{mqtt.cert_file}: cannot be loaded with the key in {mqtt.key_file or 'it'}; "
                "both must be readable PEM files that belong together, and the key must have no passphrase"
            ) from None
    elif mqtt.key_file:
        raise UserError(f"{mqtt.key_file}: is of no use without its certificate; give that too")
    return context
