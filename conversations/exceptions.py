"""The errors that views turn into a message for the user."""

from django.utils.functional import Promise


class Refused(Exception):
    """A request that cannot be carried out. The text says why, and `status` is the HTTP status to answer with.

    A reason that a customer may read is a lazy translation, which the view writes in the language of the request.
    """

    def __init__(self, reason: str | Promise, status: int = 400) -> None:
        super().__init__(reason)
        self.status = status
