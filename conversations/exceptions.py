"""The errors that views turn into a message for the user."""


class Refused(Exception):
    """A request that cannot be carried out. The text says why, and `status` is the HTTP status to answer with."""

    def __init__(self, reason: str, status: int = 400) -> None:
        super().__init__(reason)
        self.status = status
