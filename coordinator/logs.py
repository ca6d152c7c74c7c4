"""The log: one JSON object a line, on standard error, with nothing about any person in it."""

import json
import logging
import traceback
from datetime import UTC, datetime

STANDARD = {*vars(logging.makeLogRecord({})), "message", "_ray_timestamp_ns"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        } | {
            key: value for key, value in vars(record).items() if key not in STANDARD and value != ""
        }
        if record.exc_info and record.exc_info[0]:
            # Not the exception's message, which could quote a record.
            kind, _, frames = record.exc_info
            entry |= {"error": kind.__name__, "traceback": traceback.format_tb(frames)}
        return json.dumps(entry)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("sketchid").setLevel(logging.INFO)
