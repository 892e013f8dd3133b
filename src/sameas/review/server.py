"""The review page, served to this computer alone and only to those who hold its link."""

import gc
import hmac
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, jsonify, render_template, request, send_file
from werkzeug.exceptions import Forbidden
from werkzeug.serving import WSGIRequestHandler, make_server

from sameas.errors import InputError
from sameas.review.cases import Cases
from sameas.review.desk import Desk
from sameas.review.pair_view import Data
from sameas.review.teaching import Refit

LOOPBACK = "127.0.0.1"
MOST_BYTES = 256 << 10  # of a request, which holds no more than a name, a reason and the ids and cases of one table
HEAD_START = 1.0  # seconds in which the first pair is shown, before the inputs are read for searching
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


def serve(cases: Cases, reviewer: str, port: int, announce: Callable[[str], None], refit: Refit) -> None:
    """Serve until interrupted. `announce` is given the link."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} cannot be used: {error}. Choose another, or leave it out.") from error
    with listener:
        token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
        app = make_app(cases, reviewer, token, port, refit)
        server = make_server(LOOPBACK, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno())
        gc.freeze()
        gc.enable()  # the command runs without it, which suits only a short job
        announce(f"http://{LOOPBACK}:{port}/?token={token}")
        threading.Thread(target=_prepare, args=[cases], daemon=True).start()
        server.serve_forever()


def _prepare(cases: Cases) -> None:
    time.sleep(HEAD_START)
    with suppress(InputError):  # the request that needs it will say so
        cases.prepare()


def make_app(cases: Cases, reviewer: str, token: str, port: int, refit: Refit | None = None) -> Flask:
    app = Flask(__name__, static_folder=None, template_folder=_PAGE)
    desk, turn = Desk(cases, refit), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    @app.before_request
    def admit() -> None:
        host, given = request.headers.get("Host"), request.args.get("token", "")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This page is served to its own address only.")
        if not hmac.compare_digest(given.encode(), token.encode()):
            abort(403, "This link is out of date or incomplete. Open the whole link that `sameas review` printed last.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Data, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(Forbidden)
    def turn_away(error: Forbidden) -> Forbidden | tuple[Data, int]:
        return ({"error": error.description}, 403) if request.method == "POST" else error

    @app.get("/")
    def page() -> str:
        return render_template("review.html", token=token, reviewer=reviewer, cases=cases)

    @app.get("/<any('review.js', 'views.js', 'review.css'):name>")
    def part(name: str) -> Response:
        return send_file(_PAGE / name, "text/javascript" if name.endswith(".js") else "text/css")

    @app.post("/<action>")
    def act(action: str) -> Response:
        if action not in _ACTIONS:
            abort(404)
        with turn:
            if action in _OF_ONE_RUN and _given("mark", str) != desk.cases.mark:
                raise InputError(
                    "the model was refitted in another window, and this is out of date. Load the page again."
                )
            response = jsonify(_ACTIONS[action](desk))
        response.call_on_close(look_ahead)
        return response

    def look_ahead() -> None:
        with turn, suppress(InputError):  # the request that needs it will say so
            desk.look_ahead()

    return app


def _next(desk: Desk) -> Data:
    options = {name: _given(name, bool, False) for name in ("held_too", "again")}
    return desk.next(_given("queue", str), _given("window", str), **options)


def _overview(desk: Desk) -> Data:
    return desk.overview(_given("state", str, "decided"), _given("filter", str, ""), _given("page", int, 0))


def _skip(desk: Desk) -> Data:
    desk.skip(_items(_given("cases", list), int), _given("window", str))
    return _next(desk)


def _more(desk: Desk) -> Data:
    desk.ask_more()
    return _next(desk)


def _decide(desk: Desk) -> Data:
    """What a search found stays on the page. Anything else gives way to the queue or the list that it is from."""
    decision: Any = _given("decision", str)
    said = _given("reason", str), _given("reviewer", str), _given("known", int)
    cases, queue, window = _items(_given("cases", list), int), _given("queue", str), _given("window", str)
    proposed = False
    if groups := [_items(group, str) for group in _items(_given("groups", list, []), list)]:
        number = desk.group(groups, *said, sure=decision != "unsure")
        same = partial(desk.show_records, [id for group in groups for id in group])
    else:
        number, same = desk.decide(case := _given("case", int), decision, *said), partial(desk.show, case)
        proposed = desk.is_proposed(case)
    if decision == "unsure" or proposed:
        desk.skip(cases, window)
    shown = same() if queue == "search" else (_overview if queue == "overview" else _next)(desk)
    return {"number": number, "awaits_second": proposed} | shown


_OF_ONE_RUN: dict[str, Callable[[Desk], Data]] = {  # these speak of cases by their numbers
    "show": lambda desk: desk.show(_given("case", int)),
    "skip": _skip,
    "decide": _decide,
    "undo": lambda desk: desk.undo(_given("number", int), _given("reviewer", str)),
}
_ACTIONS: dict[str, Callable[[Desk], Data]] = _OF_ONE_RUN | {
    "next": _next,
    "more": _more,
    "overview": _overview,
    "search": lambda desk: desk.search(_given("query", str)),
    "records": lambda desk: desk.show_records(_items(_given("ids", list), str), int(_given("right", bool, False))),
    "refit": Desk.refit,
}


def _items[Value](values: list[Any], kind: type[Value]) -> list[Value]:
    if not all(isinstance(value, kind) for value in values):
        raise InputError("the request has a list of the wrong kind. Load the page again.")
    return values


def _given[Value](name: str, kind: type[Value], default: Value | None = None) -> Value:
    body = request.get_json(silent=True) or {}
    if not isinstance(body, dict) or not isinstance(value := body.get(name, default), kind):
        raise InputError(f"the request has no proper {name}. Load the page again.")
    return value
