"""Model fields that Django lacks."""

import json
import zlib
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models


class CompressedJSONField(models.BinaryField):
    """For large values that no query looks into. A backup holds them as plain JSON."""

    def get_prep_value(self, value: Any) -> bytes | None:
        if value is None:
            return None
        return zlib.compress(json.dumps(value, cls=DjangoJSONEncoder, separators=(",", ":")).encode())

    def from_db_value(self, value: bytes | None, expression: Any, connection: Any) -> Any:
        return None if value is None else json.loads(zlib.decompress(value))

    def to_python(self, value: Any) -> Any:
        return value
