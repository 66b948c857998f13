"""Posts signed JSON to an address that the operator configured."""

import hashlib
import hmac
import json
import time
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import httpx
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder

from conversations.models import Outgoing
from desk.secrets import webhook_secret

TIMEOUT_SECONDS = 10
MAX_ANSWER_BYTES = 64 * 1024


class NotAccepted(Exception):
    pass


@dataclass(frozen=True)
class Answer:
    status: int
    body: str


def post(url: str, key: UUID, payload: dict[str, Any]) -> Answer:
    body = json.dumps({"id": key, **payload}, cls=DjangoJSONEncoder).encode()
    now = int(time.time())
    digest = hmac.new(webhook_secret().encode(), f"{now}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Factdesk",
        "Idempotency-Key": str(key),
        "Factdesk-Signature": f"t={now},v1={digest}",
    }
    deadline = time.monotonic() + TIMEOUT_SECONDS
    answer = b""
    with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False) as response:
        for chunk in response.iter_bytes():
            answer += chunk
            if len(answer) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                raise NotAccepted("The answer was too long or too slow.")
    return Answer(response.status_code, answer.decode(errors="replace"))


def send_event(outgoing: Outgoing) -> None:
    if not settings.WEBHOOK_URL:
        raise NotAccepted("DESK_WEBHOOK_URL is no longer set.")
    status = post(settings.WEBHOOK_URL, outgoing.key, outgoing.payload).status
    if not 200 <= status < 300:
        raise NotAccepted(f"The receiver answered {status}.")
