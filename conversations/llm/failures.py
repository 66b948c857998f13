"""Why a call to a model's server failed."""

import re
from dataclasses import dataclass

from conversations.validators import storable

LONGEST_QUOTE = 300
_QUOTE = " The server said: "
_CAUSES = {
    401: "The server refused the key. Enter it again.",
    402: "The account is out of credit. Add some with the provider.",
    403: "The server does not let this key use the model.",
    404: "The server has no such model, or the address is wrong. Most addresses end in /v1.",
    429: "The provider refused: a rate limit was reached, or the account is out of credit.",
}


@dataclass(eq=False)
class Failure(Exception):
    """The server answered with an error, or could not be reached."""

    status: int  # 0 if it could not be reached.
    body: str  # Whole, as servers put their reasons in different places.
    retry_after: float = 0  # Seconds.

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.body, re.I))

    @property
    def is_about_the_key(self) -> bool:
        """Gemini answers a wrong key with 400."""
        if self.status == 400 and not self.is_about_a_bad_call:
            return self.mentions("api.key")
        return self.status == 401

    @property
    def is_about_a_bad_call(self) -> bool:
        """Groq checks the model's tool call itself, and fails the request if the call does not fit the tool.

        The body then quotes the model, so no other words in it say anything.
        """
        return self.status == 400 and self.mentions("tool_use_failed")

    @property
    def is_about_size(self) -> bool:
        """The prompt and the cap on the reply do not fit the model's context, or Groq's allowance for a minute."""
        if self.status in (400, 422, 500) and not self.is_about_a_bad_call:
            return self.mentions("context.(length|size|window)|too long|too large")
        return self.status == 413

    @property
    def is_an_outage(self) -> bool:
        """False for a fault of the one request, which says nothing of whether other customers' will work."""
        return self.is_about_the_key or self.status not in (400, 413, 422)

    @property
    def cause(self) -> str:
        if not self.status:
            return "The model's server could not be reached. Check its address, and that it runs."
        if self.is_about_the_key:
            return _CAUSES[401]
        if self.is_about_a_bad_call:
            return "The model kept calling a tool wrongly. Try a larger one."
        if self.is_about_size:
            return "The prompt is too large for the model's context, or for your plan's tokens in a minute."
        if self.status >= 500:
            return "The model's server had a fault of its own. Try again later."
        return _CAUSES.get(self.status, "The server refused the request. It may not be a chat model.")


def error_text(cause: str, servers_words: str, key: str) -> str:
    """The cause, then the server's own words. A server may repeat the key that it refuses."""
    if not servers_words:
        return cause
    if key:
        servers_words = servers_words.replace(key, "[the key]")
    return f"{cause}{_QUOTE}{storable(servers_words)[:LONGEST_QUOTE]}"


def cause_in(error: str) -> str:
    """An error text without the server's words, which may quote a customer."""
    return error.partition(_QUOTE)[0]


def servers_words_in(error: str) -> str:
    return error.partition(_QUOTE)[2]
