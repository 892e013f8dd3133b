"""The review page, served to this computer alone and only to those who hold its link."""

import gc
import hmac
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, render_template, request, send_file
from werkzeug.serving import WSGIRequestHandler, make_server

from sameas.errors import InputError
from sameas.review.cases import Cases
from sameas.review.desk import Data, Desk

LOOPBACK = "127.0.0.1"
MOST_BYTES = 64 << 10  # of a request, which holds no more than a name and a reason
_PAGE = Path(__file__).with_name("page")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """A request's line holds the token."""


def serve(cases: Cases, reviewer: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the link."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} cannot be used: {error}. Choose another, or leave it out.") from error
    with listener:
        token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
        app = make_app(cases, reviewer, token, port)
        server = make_server(LOOPBACK, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno())
        gc.freeze()
        gc.enable()  # the command runs without it, which suits only a short job
        announce(f"http://{LOOPBACK}:{port}/?token={token}")
        server.serve_forever()


def make_app(cases: Cases, reviewer: str, token: str, port: int) -> Flask:
    app, desk, turn = Flask(__name__, static_folder=None, template_folder=_PAGE), Desk(cases), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    @app.before_request
    def admit() -> None:
        host, given = request.headers.get("Host"), request.args.get("token", "")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This page is served to its own address only.")
        if not hmac.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the whole link that `sameas review` printed. It is new each time.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Data, int]:
        return {"error": str(error)}, 400

    @app.get("/")
    def page() -> str:
        return render_template("review.html", token=token, reviewer=reviewer, cases=cases)

    @app.get("/review.<any(js, css):kind>")
    def part(kind: str) -> Response:
        return send_file(_PAGE / f"review.{kind}", "text/javascript" if kind == "js" else "text/css")

    @app.post("/next")
    def following() -> Data:
        with turn:
            return desk.next(_given("queue", str), _given("window", str), held_too=_given("held_too", bool))

    @app.post("/show")
    def show() -> Data:
        with turn:
            return desk.show(_given("case", int))

    @app.post("/decide")
    def decide() -> Data:
        queue, window, decision = (_given(name, str) for name in ("queue", "window", "decision"))
        with turn:
            said = _given("reason", str), _given("reviewer", str), _given("known", int)
            number = desk.decide(_given("case", int), decision, *said)  # type: ignore[arg-type]
            return {"number": number} | (desk.overview() if queue == "overview" else desk.next(queue, window))

    @app.post("/undo")
    def undo() -> Data:
        with turn:
            return desk.undo(_given("number", int), _given("reviewer", str))

    @app.post("/overview")
    def overview() -> Data:
        with turn:
            return desk.overview()

    return app


def _given[Value](name: str, kind: type[Value]) -> Value:
    body = request.get_json()
    if not isinstance(body, dict) or not isinstance(value := body.get(name), kind):
        raise InputError(f"the request has no proper {name}. Load the page again.")
    return value
