"""The only code that touches the network.

An address that the user typed is trusted. One that comes from a claims file or a redirect is not: unless it has the
typed origin, it must resolve to public addresses only, and the connection goes to the address that was checked.
"""

import http.client
import io
import ipaddress
import re
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, unquote, urljoin, urlsplit

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.io.files import read_limited, unzipped
from claimcheck.io.folders import CLAIMS_FILE, Folder, inside, is_audit_page

Origin = tuple[str, str, int]
_SILENCE_SECONDS = 20
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def raw_url(url: str) -> str:
    """The address of the file or folder that a GitHub page shows."""
    page = re.fullmatch(
        r"https?://(?:www\.)?github\.com/([^/]+/[^/#?]+)(?:/(?:blob|tree|raw)/([^#?]+))?/?([#?].*)?", url
    )
    return f"https://raw.githubusercontent.com/{page[1].removesuffix('.git')}/{page[2] or 'HEAD'}" if page else url


def origin_of(url: str) -> Origin:
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise ClaimcheckError(f"{url}: this is not a valid address; correct it") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ClaimcheckError(f"{url}: only http and https addresses are read; download the file and name the copy")
    return parts.scheme, parts.hostname, port


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if ip.is_site_local:
            return False
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def _connect(url: str, trusted: Origin | None) -> socket.socket:
    scheme, host, port = origin = origin_of(url)
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if origin != trusted and not all(map(is_public, addresses)):
        raise ClaimcheckError(f"{url}: refused, since it is a private address that you did not type; use a saved copy")
    failure: OSError = ConnectionError("no address")
    for address in addresses[:4]:
        try:
            link = socket.create_connection((address, port), _SILENCE_SECONDS)
        except OSError as error:
            failure = error
            continue
        return ssl.create_default_context().wrap_socket(link, server_hostname=host) if scheme == "https" else link
    raise failure


def _content(response: http.client.HTTPResponse, body: bytes, url: str, limit: int) -> bytes:
    """Some servers keep files compressed, and send them so whatever was asked for."""
    coding = (response.getheader("Content-Encoding") or "identity").strip().lower()
    if not body or coding == "identity":
        return body
    if coding not in ("gzip", "x-gzip"):
        raise ClaimcheckError(f"{url}: the server sent it compressed as '{coding}'; download it and name the copy")
    with unzipped(io.BytesIO(body), url) as stream:
        return read_limited(stream, url, limit)


def _get(url: str, trusted: Origin | None, limit: int) -> tuple[int, str | None, bytes]:
    """One request: its status, where it redirects to, and its body."""
    parts, url = urlsplit(url), url.partition("?")[0]  # a query may hold a token, which no message shows
    link, expired = _connect(url, trusted), threading.Event()

    def hang_up() -> None:  # a socket's own time-out never fires for a server that drips bytes
        expired.set()
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(limits.DOWNLOAD_SECONDS, hang_up)
    timer.daemon = True
    timer.start()
    try:
        connection = http.client.HTTPConnection(*origin_of(url)[1:])
        connection.sock = link
        target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="/%?&=:@+,;~!$'()*")
        host = parts.netloc.rpartition("@")[2].encode("idna").decode()
        connection.request("GET", target, headers={"Host": host, "User-Agent": "claimcheck", "Connection": "close"})
        with connection.getresponse() as response:
            body = bytearray()
            while response.status == 200 and (chunk := response.read(limits.MIB)):
                body += chunk
                if len(body) + (response.length or 0) > limit:
                    raise limits.too_large(url, limit, "download it yourself and name the copy")
            if response.status == 200 and response.length:
                raise ConnectionError("the answer was cut off")
            return response.status, response.getheader("Location"), _content(response, bytes(body), url, limit)
    finally:
        timer.cancel()
        link.close()
        if expired.is_set():
            raise TimeoutError


def fetch(url: str, trusted: Origin | None, limit: int = limits.DOWNLOAD_BYTES, query: str = "") -> bytes:
    address = raw_url(url) + query
    for _ in range(limits.REDIRECTS + 1):
        try:
            status, location, body = _get(address, trusted, min(limit, limits.DOWNLOAD_BYTES))
            if status in (301, 302, 303, 307, 308) and location:
                address = urljoin(address, location)
                continue
        except TimeoutError:
            raise ClaimcheckError(f"{url}: timed out; try again, or download the files and name the copy") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ClaimcheckError(f"{url}: cannot be fetched ({error}); check the address and the network") from None
        if status == 200:
            return body
        if status in (401, 403):
            raise ClaimcheckError(f"{url}: needs a login (HTTP {status}); download the files and name the copy")
        if status in (404, 410):
            raise Absent(f"{url}: not found (HTTP {status}); check the address, and that it is public")
        raise ClaimcheckError(f"{url}: the server answered HTTP {status}; try again later")
    raise ClaimcheckError(f"{url}: more than {limits.REDIRECTS} redirects; use the final address")


def fetch_typed(url: str, limit: int = limits.DOWNLOAD_BYTES) -> bytes:
    return fetch(url, origin_of(url), limit)


class WebFolder(Folder):
    def __init__(self, base: str, query: str = "") -> None:
        """The `query` that was typed goes with each file, as a token or a version does, and into no message."""
        self._query = f"?{query}" if query else ""
        self._base, self.origin, self._fetched = base.rstrip("/") + "/", origin_of(base), 0
        # On GitHub, what downloads the whole folder: a site lists no files, and a zip does.
        self.download: Callable[[], Folder] | None = None
        self._copy: Folder | None = None

    def listing(self, folder: str) -> dict[str, bool] | None:
        self._copy = self._copy or (self.download() if self.download else None)
        return self._copy.listing(folder) if self._copy else None

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        with suppress(Absent):
            if self._copy:
                return self._copy.read(path, limit)
        if self._fetched > limits.UNPACKED_BYTES:
            raise limits.too_large(self._base, limits.UNPACKED_BYTES, "download the folder and name the copy")
        data = fetch(self._base + quote(inside(path), errors="replace"), self.origin, limit, self._query)
        self._fetched += len(data)
        # Of a symbolic link, GitHub serves the path that it points to. Its zip has the link as one.
        if self.download and re.fullmatch(rb"[\w./-]{1,200}\.[A-Za-z]{2,8}", data) and self.listing(".") is not None:
            return self._copy.read(path, limit) if self._copy else data
        return data

    def caveats(self) -> list[str]:
        return self._copy.caveats() if self._copy else []

    def shown(self, path: str) -> str:
        return self._base + path.removeprefix("./")


def open_url(url: str) -> tuple[Folder, str]:
    origin_of(url)
    url = re.sub(r"(?<=://)[^/]*@", "", url, count=1)  # a login is never sent, and must reach no message or report
    address, _, query = raw_url(url).partition("#")[0].partition("?")
    parent, _, last = address.rpartition("/")
    if urlsplit(address).path.lower().endswith(".zip"):
        from claimcheck.io.folders import ZipFolder

        return ZipFolder(fetch_typed(url), address), CLAIMS_FILE
    if urlsplit(address).path.lower().endswith(".json"):
        return WebFolder(parent, query), unquote(last)
    if urlsplit(address).path.lower().endswith((".html", ".htm")):
        beside = WebFolder(parent, query)
        if is_audit_page(beside.read(unquote(last)).decode("latin-1")):
            return beside, CLAIMS_FILE
    if urlsplit(address).path.lower().endswith((".md", ".html", ".htm", ".tex")):
        raise ClaimcheckError(
            f"{address}: this is a post; give the address of its claims.json or audit page, or use 'claimcheck audit'"
        )
    return WebFolder(address, query), CLAIMS_FILE
