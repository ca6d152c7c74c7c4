"""What every request must show, and what every response tells the browser."""

from flask import Flask, Response, abort, request

from sketchid.console.web.gate import Gate

KEY_HEADER = "Workbench-Key"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}
# These hold nothing personal, or check for themselves. Any other route needs the session.
OPEN = {"static", "page", "locked", "new_link"}


def cookie_name(gate: Gate) -> str:
    return f"sketchid-{gate.port}"


def guard(app: Flask, gate: Gate) -> None:
    hosts = [f"{name}:{gate.port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]

    @app.before_request
    def check() -> None:
        if (host := request.headers.get("Host")) not in hosts:
            abort(403, f"the workbench answers only as {hosts[0]}; open the link that it printed")
        own = f"http://{host}"
        if request.headers.get("Origin", own if request.method == "GET" else "") != own:
            abort(403, "the request did not come from the workbench's page; make it there")
        shown = request.cookies.get(cookie_name(gate), ""), request.headers.get(KEY_HEADER, "")
        if request.endpoint not in OPEN and not gate.admits(*shown):
            abort(401, "the workbench is locked; open the newest link in its terminal")

    @app.after_request
    def mark(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
