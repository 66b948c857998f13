"""A mail server on loopback."""

from contextlib import contextmanager
from email import message_from_bytes

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.served.harness import free_port


class Mailbox:
    def __init__(self):
        self.port, self.letters, self.sign_ins = free_port(), [], []
        self.refusals = {}  # The reply to each address that it does not take.

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.letters.append(message_from_bytes(envelope.content))
        return "250 OK"

    def _authenticate(self, server, session, envelope, mechanism, account):
        self.sign_ins.append(account.password.decode())
        return AuthResult(success=account.password == b"right horse", handled=False)

    @contextmanager
    def running(self):
        server = Controller(self, "127.0.0.1", self.port, authenticator=self._authenticate, auth_require_tls=False)
        server.start()
        try:
            yield self
        finally:
            server.stop()
