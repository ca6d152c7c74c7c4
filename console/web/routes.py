"""The workbench's routes: thin shells around the gate, the gateway and the client."""

import io
import mimetypes
import re
from pathlib import Path
from typing import Any

from flask import Flask, Response, make_response, render_template, request
from flask.typing import ResponseReturnValue as Answer
from werkzeug.exceptions import HTTPException

from sketchid.client import Client, ClientError, Denied, Hints, RecordError, Unavailable, reports
from sketchid.client.notices import CHANCE, NOTICE
from sketchid.console.web import gateway
from sketchid.console.web.dropped import Dropped
from sketchid.console.web.gate import Gate
from sketchid.console.web.guard import cookie_name, guard
from sketchid.proto import MAX_COMPOSITES, MAX_IMAGE_BYTES
from sketchid.records.table import parse_columns

MAX_FILE_BYTES = 4 << 30
# Where a message names an option of the command line, what a page has in its place.
REMEDIES: dict[str, Any] = {
    r"give --date-order.*": "choose the order of dates",
    r"--map (\S+)": r"\1 under Column names",
    r"give --(agency|offense-date)": lambda found: f"give the {found[1].replace('-', ' ')}",
    r"--encoding": "encoding",
    r"`sketchid status`": "the Health page",
}

mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and modules then fail


def make_app(client: Client, gate: Gate, dropped: Dropped) -> Flask:
    app = Flask(__name__, root_path=str(Path(__file__).parent), template_folder=".")
    guard(app, gate)
    _add_session(app, gate)
    _add_calls(app, client)
    _add_enrollment(app, dropped)

    @app.errorhandler(ClientError)
    @app.errorhandler(RecordError)
    def refuse(error: Exception) -> Answer:
        cause = dropped.as_dropped(str(error))
        for option, remedy in REMEDIES.items():
            cause = re.sub(option, remedy, cause)
        status = (
            503 if isinstance(error, Unavailable) else 403 if isinstance(error, Denied) else 400
        )
        return {"error": cause}, status

    @app.errorhandler(OSError)
    def fail(error: OSError) -> Answer:
        return {"error": f"cannot use a temporary file ({error.strerror}); check the disk"}, 507

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Answer:
        unforeseen = "the workbench met an internal error; see its terminal"
        return {"error": unforeseen if error.code == 500 else error.description}, error.code or 500

    return app


def _add_session(app: Flask, gate: Gate) -> None:
    @app.get("/")
    def page() -> Answer:
        if session := gate.enter(request.args.get("token", "")):
            response = make_response(render_template("page.html", key=session.key))
            response.set_cookie(cookie_name(gate), session.cookie, httponly=True, samesite="Strict")
            return response
        if gate.admits(request.cookies.get(cookie_name(gate), "")):
            return render_template("page.html", key="")
        return render_template("locked.html"), 403

    @app.get("/locked")
    def locked() -> Answer:
        return render_template("locked.html"), 403

    @app.post("/new-link")
    def new_link() -> Answer:
        gate.announce()
        return {}

    @app.post("/api/pulse")
    def pulse() -> Answer:
        """Only the user's own input counts as activity, and never a page that refreshes itself."""
        if request.json["active"]:
            gate.note_activity()
        limits = {"max_image_bytes": MAX_IMAGE_BYTES, "max_file_bytes": MAX_FILE_BYTES}
        limits |= {"max_composites": MAX_COMPOSITES}
        return {"idle_seconds": gate.idle_seconds, "notice": NOTICE, "chance": CHANCE} | limits

    @app.post("/api/lock")
    def lock() -> Answer:
        gate.lock()
        return {}


def _add_calls(app: Flask, client: Client) -> None:
    @app.post("/api/call/<service>/<name>")
    def call(service: str, name: str) -> Answer:
        return gateway.call(client, service, name, request.json, request.args.get("most", type=int))

    @app.post("/api/disclosure")
    def disclosure() -> Answer:
        items = client.cases.open(request.json["case_id"], request.json["agency"], export=True)
        reports.write_disclosure(items, file := io.BytesIO())
        return _download(file.getvalue())

    @app.post("/api/lead-report")
    def lead_report() -> Answer:
        items = client.cases.open_lead(request.json["lead_id"])
        return _download(reports.lead_report(items).encode())


def _add_enrollment(app: Flask, dropped: Dropped) -> None:
    def terms() -> tuple[str, str, Hints]:
        form = request.json
        columns = parse_columns([line for line in form["columns"].splitlines() if line.strip()])
        hints = Hints(
            form["encoding"].strip() or Hints().encoding, form["date_order"] or None, columns
        )
        return form["source"], form["agency"], hints

    def add() -> None:
        names, files = request.form.getlist("name"), request.files.getlist("file")
        for name, file in zip(names, files, strict=True):
            dropped.add(name, file.stream)

    steps: dict[str, Any] = {
        "clear": dropped.clear,
        "add": add,
        "sources": dropped.sources,
        "survey": lambda: dropped.survey(*terms()),
        "start": lambda: dropped.start(*terms(), "verify" in request.json),
        "stop": dropped.stop,
        "progress": dropped.progress,
        "rejects": lambda: _download(dropped.rejects.read_bytes()),
    }

    @app.post(f"/api/enrollment/<any({','.join(steps)}):step>")
    def enrollment(step: str) -> Answer:
        return {} if (answer := steps[step]()) is None else answer


def _download(data: bytes) -> Response:
    return Response(data, mimetype="application/octet-stream")
