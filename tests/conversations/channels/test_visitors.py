import time

import jwt
import pytest

from conversations.channels.visitors import token_for, visitor_for_token
from conversations.exceptions import Refused
from desk.secrets import identity_secret

DAY = 86_400


def signed(expiry):
    return jwt.encode({"sub": "c-7", "exp": expiry}, identity_secret())


@pytest.mark.parametrize("days", [-30, 1])
def test_an_expiry_in_milliseconds_is_refused(db, days):
    with pytest.raises(Refused, match="must be in seconds"):
        token_for(signed(1000 * (time.time() + days * DAY)))


def test_a_distant_expiry_in_seconds_is_accepted(db):
    assert visitor_for_token(token_for(signed(time.time() + 100 * 365 * DAY))).identity == {"id": "c-7"}
