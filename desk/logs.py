"""Log lines that carry ids and figures, and never what a customer wrote."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in getattr(record, "fields", {}).items())
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_event(record)}{fields}"
        return "\n".join([line, *_failure(record).values()])


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": moment, "level": record.levelname, "logger": record.name, "event": _event(record)}
        return json.dumps(line | getattr(record, "fields", {}) | _failure(record), default=str, ensure_ascii=False)


def _event(record: logging.LogRecord) -> str:
    if not isinstance(record.args, tuple) or not record.args:
        return record.getMessage()
    return str(record.msg) % tuple(_described(arg) if isinstance(arg, BaseException) else arg for arg in record.args)


def _failure(record: logging.LogRecord) -> dict[str, Any]:
    error = record.exc_info[1] if record.exc_info else None
    if error is None:
        return {}
    return {"stack": "Traceback:\n" + "".join(traceback.format_tb(error.__traceback__)), "error": _described(error)}


def _described(error: BaseException) -> str:
    """An error's own words may quote a message. Those about a connection or a disk do not, and say what to mend."""
    name = type(error).__name__
    is_safe = isinstance(error, OSError) or name in (
        "OperationalError",
        "ConnectionError",
        "ConnectError",
        "ReadTimeout",
    )
    return f"{name}: {str(error).partition(chr(10))[0]}" if is_safe else name
