from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

from catalog.importing.schema import BadValue


@contextmanager
def as_form_error() -> Iterator[None]:
    """Lets a form check a value by the importer's own rules."""
    try:
        yield
    except BadValue as error:
        raise ValidationError(str(error)) from None
