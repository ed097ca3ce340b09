"""The page and the feeds over HTTP, read-only."""

import ipaddress
import socket
import threading
from pathlib import Path

import prometheus_client
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from wavelens.common.files import csv_text
from wavelens.common.times import milliseconds, period_end, period_start
from wavelens.errors import WavelensError
from wavelens.live.feeds import Feeds
from wavelens.live.picture import PICTURE
from wavelens.series.present import plain_rows
from wavelens.series.store import COLUMNS

PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'",
    "X-Content-Type-Options": "nosniff",
}


def serve(feeds: Feeds, host: str, port: int) -> str:
    """Start serving in a thread. Returns the page's address."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise WavelensError(f"Cannot serve on {host}:{port}: {cause}. Try --port.") from error
    address, port = listener.getsockname()[:2]
    name = f"[{address}]" if ":" in address else address
    # Or a page elsewhere could read ours, by giving its own name a loopback address.
    local = ipaddress.ip_address(address).is_loopback
    hosts = Middleware(TrustedHostMiddleware, ["localhost", name] if local else ["*"])
    app = Starlette(routes=_routes(feeds), middleware=[hosts])
    config = uvicorn.Config(app, log_level="error", headers=list(HEADERS.items()), lifespan="off")
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return f"http://{name}:{port}/"


def _routes(feeds: Feeds) -> list[Route]:
    def period(request: Request) -> tuple[int, int]:
        start, end = map(request.query_params.get, ("start", "end"))
        try:
            start_ms = milliseconds(period_start(start)) if start else None
            end_ms = milliseconds(period_end(end)) if end else None
        except ValueError as error:
            raise HTTPException(400, f"{error}.") from error
        return feeds.period(start_ms, end_ms)

    def series_csv(request: Request) -> Response:
        return Response(csv_text(feeds.table(*period(request))[COLUMNS]), media_type="text/csv")

    def picture(_: Request) -> Response:
        with feeds.series() as series:
            png = series.note(PICTURE)
        return Response(png, 200 if png else 404, media_type="image/png")

    def metrics(_: Request) -> Response:
        text = prometheus_client.generate_latest(feeds)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)

    def file(path: Path) -> Route:
        name = "" if path.name == "index.html" else path.name
        return Route(f"/{name}", lambda _: FileResponse(path))

    return [
        *map(file, PAGE.iterdir()),
        Route("/latest.json", lambda _: JSONResponse(feeds.latest())),
        Route("/series.json", lambda r: JSONResponse(plain_rows(feeds.table(*period(r))))),
        Route("/series.csv", series_csv),
        Route("/chart.json", lambda request: JSONResponse(feeds.chart(*period(request)))),
        Route("/spectrum.json", lambda _: JSONResponse(feeds.spectrum())),
        Route("/picture.png", picture),
        Route("/metrics", metrics),
    ]
