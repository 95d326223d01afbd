"""The `serve` command: the pages, for this computer alone."""

import logging
import socket
import threading
import time
import webbrowser
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from derring import files, limits
from derring.cards.making import FOLDER as CARDS
from derring.cards.making import card
from derring.errors import DerringError, InputError, LimitError
from derring.roster.table import DEFAULT
from derring.ruling import history
from derring.ruling.store import check_log
from derring.web import app as pages
from derring.web.desk import Desk

PORT = 8420
STATIC = {"base.css": CARDS / "base.css"} | {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
# The type is not left to the system: Windows may call a script plain text, and then none would run.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REQUEST_BYTES = 2 * limits.PARCEL_BYTES
_SECONDS = 300


@cache
def vega() -> str:
    """The script that draws charts. Its interpreter is used, since the pages allow no code to be made from text."""
    import vl_convert

    # Without a snippet it would start a JavaScript engine, which aborts where a process's address space is capped.
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")  # type: ignore[call-arg,unused-ignore]


class _Job:
    """A playtest, a duel or a trial. The page asks how far it is, and a new one stops the one before."""

    def __init__(self, name: str) -> None:
        self.name, self.done, self.is_stopped, self.began = name, 0.0, False, time.monotonic()

    def progress(self, done: float) -> None:
        self.done = done
        if self.is_stopped or not threading.main_thread().is_alive():
            raise DerringError("Stopped.")
        if time.monotonic() - self.began > _SECONDS:
            raise LimitError(f"The page stops after {_SECONDS // 60} minutes. Ask for fewer fights.")


def create_app(table: files.PathLike | None = None, log: files.PathLike = history.DEFAULT) -> Flask:
    check_log(log)
    app, desk = Flask(__name__, static_folder=None), Desk(table or DEFAULT, log)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=_REQUEST_BYTES)
    writing, working, latest = threading.Lock(), threading.Lock(), [_Job("")]

    @app.get("/")
    def first() -> str:
        with writing:
            return pages.first_screen(desk)

    @app.post("/answer")
    def answer() -> dict[str, Any]:
        body = request.get_data()
        with writing:
            return pages.respond(desk, body)

    @app.post("/work/<name>")
    def work(name: str) -> dict[str, Any]:
        body, job = request.get_data(), _Job(name)
        latest[0].is_stopped, latest[0] = True, job
        with working:
            return pages.respond(desk, body, job.progress)

    @app.post("/<any(progress, stop):order>/<name>")
    def heed(order: str, name: str) -> dict[str, Any]:
        job = latest[0]
        job.is_stopped |= order == "stop" and job.name == name
        return {"done": job.done if job.name == name else 0}

    @app.get("/card")
    def bare_card() -> str:
        """An address that the first release gave to the card."""
        return card(desk.rule, table=desk.table).html

    @app.get("/workshop")
    def bookmark() -> ResponseReturnValue:
        """An address that the first release gave to a comparison, which may hold the only copy of a rule."""
        names = {"draft": "text.own:your-rule", "who": "others"}
        asked = [(names.get(name, name), value) for name, value in request.args.items(multi=True)]
        return redirect(f"/#compare?{urlencode(asked + [('rule', 'own:your-rule')] * ('draft' in request.args))}")

    @app.get("/static/<name>")
    def static(name: str) -> Response:
        if name == "vega.js":
            return Response(vega(), mimetype=_TYPES[".js"], headers={"Cache-Control": "max-age=86400"})
        path = STATIC.get(name) or abort(404)
        return send_file(path, _TYPES[path.suffix])

    _guard(app)
    return app


def _guard(app: Flask) -> None:
    @app.before_request
    def own_pages_only() -> None:
        own = f"http://{request.host}"
        if request.method != "GET" and (
            request.headers.get("Origin", own) != own
            or request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        ):
            abort(403, "Only derring's own pages may post here.")

    @app.after_request
    def confine(response: Response) -> Response:
        policy = f"{pages.policy()}; frame-ancestors 'none'"
        response.headers.update({"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff"})
        return response

    @app.errorhandler(DerringError)
    @app.errorhandler(HTTPException)
    def explain(error: Exception) -> ResponseReturnValue:
        message, status = (error.description, error.code) if isinstance(error, HTTPException) else (str(error), 400)
        if request.method == "GET":
            return message or "", status or 500, {"Content-Type": "text/plain; charset=utf-8"}
        return {"error": message}, status or 500


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        raise InputError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None


def serve(
    *,
    port: int | None = None,
    table: files.PathLike | None = None,
    log: files.PathLike = history.DEFAULT,
    browser: bool = True,
    ready: Callable[[str], None] = print,
) -> None:
    """Serve the pages until Ctrl-C. `ready` is told their address."""
    app, listener = create_app(table, log), _listen(port)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(app, sockets=[listener], threads=8, max_request_body_size=2 * _REQUEST_BYTES)
    threading.Thread(target=vega, daemon=True).start()  # before it is needed
    ready(address)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
