"""The one check in front of pages, websocket and media alike."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    "Content-Security-Policy": "img-src 'self' data: blob:; media-src 'self'; "
    "font-src 'self' data:; style-src 'self' 'unsafe-inline'; connect-src 'self' data: blob:; "
    "frame-src 'self'; form-action 'self'; object-src 'none'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


class Guard:
    """Admits requests that name this server, come from its own pages, and know any secret.

    Checking Host keeps out a web page whose own name has been pointed at this address.
    """

    def __init__(
        self, app: ASGIApp, host: str, secret: str | None, proxy: str | None = None
    ) -> None:
        """`proxy` is the address at which a proxy offers this server."""
        self.app, self.secret, self.proxy = app, secret, urlsplit(proxy or "")
        own = socket.gethostname().lower()
        self.names = {host.lower(), own, f"{own}.local", self.proxy.hostname}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._own_answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            await (answer or self.app)(scope, receive, send_with_headers)

    def _own_answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_ours(host):
            return PlainTextResponse("To use this host name, give it to --host or --url.", 403)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return PlainTextResponse("Other sites cannot use this server.", 403)
        if self.secret is None:
            return None
        cookie = f"semilatent-{request.scope['server'][1]}"  # A host's ports share their cookies.
        if self._is_secret(request.query_params.get("token", "")):
            return self._swap(request, cookie, self.secret)
        if self._is_secret(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse("Open the link that `semilatent app` printed.", 401)

    def _swap(self, request: HTTPConnection, cookie: str, secret: str) -> Response:
        """The same page without the secret. Only the browser knows its scheme for certain."""
        url = request.url.remove_query_params("token")
        response = RedirectResponse(f"/{url.path.lstrip('/')}?{url.query}".rstrip("?"), 303)
        is_secure = self.proxy.scheme == "https" and url.hostname == self.proxy.hostname
        response.set_cookie(cookie, secret, secure=is_secure, httponly=True, samesite="lax")
        return response

    def _is_secret(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), (self.secret or "").encode())

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        is_named = name in self.names or _address(name) is not None
        return is_loopback(name) or (self.secret is not None and is_named)
