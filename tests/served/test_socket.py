import json
import re
import time

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.served.harness import Chat
from tests.served.model import answered, calling


def open_socket(desk, secret, origin=None):
    cookie = {"Cookie": f"factdesk_customer={secret}"}
    return connect(
        f"ws://127.0.0.1:{desk.port}/ws/chat", origin=origin or desk.url, additional_headers=cookie, proxy=None
    )


def frames_until(socket, text):
    frames = [socket.recv(30)]
    while text not in frames[-1]:
        frames.append(socket.recv(30))
    return "".join(frames)


def say_seen(socket, chat, after):
    socket.send(json.dumps({"conversation": chat.id, "after": after}))


def test_no_frame_ever_holds_a_rejected_figure(desk, model):
    chat, model.draft = Chat(desk), "Yes! It is only £777.77 today."
    with open_socket(desk, chat.token) as socket:
        say_seen(socket, chat, 0)
        socket.recv(30)
        chat.say("How much is the Teak Bench?")
        frames = frames_until(socket, "£320")
    assert model.prompts and "777.77" not in frames and "Yes!" not in frames
    assert re.findall('data-stage="(writing|checking)"', frames) == ["writing", "writing"]  # A draft and its retry.


def test_the_page_is_told_each_stage_of_a_turn_with_a_search_and_a_second_opinion(desk, model):
    chat = Chat(desk)
    model.script = [
        calling("search_catalog", query="bench"),
        answered("Sie kostet 320 £."),
        calling("verdict", supported=True),
    ]
    with open_socket(desk, chat.token) as socket:
        say_seen(socket, chat, 0)
        socket.recv(30)
        assert chat.say("Was kostet die Teak Bench?")["text"] == "Sie kostet 320 £."
        frames = frames_until(socket, "Sie kostet")
    assert re.findall('data-stage="(writing|checking)"', frames) == ["writing", "writing", "checking"]
    assert [message["role"] for message in model.prompts[1]] == ["system", "user", "assistant", "tool"]


def test_a_long_catch_up_comes_once_and_in_order(desk):
    chat = Chat(desk)
    for _ in range(13):
        chat.say("show me everything")
    with open_socket(desk, chat.token) as socket:
        say_seen(socket, chat, 3)
        frames = frames_until(socket, 'data-seq="26"')
    assert re.findall(r'data-seq="(\d+)"', frames) == [str(seq) for seq in range(4, 27)]


def test_naming_a_strangers_conversation_shows_only_ones_own(desk):
    mine, theirs = Chat(desk), Chat(desk)
    theirs.say("their secret")
    mine.say("my question")
    with open_socket(desk, mine.token) as socket:
        say_seen(socket, theirs, 0)
        assert "their secret" not in frames_until(socket, "my question")


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://127.0.0.1:1", "null"])
def test_a_foreign_origin_is_refused(desk, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(desk, Chat(desk).token, origin)


def test_a_socket_without_the_cookie_is_refused(desk):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(desk, "")


def test_a_socket_that_is_closing_while_replies_come_logs_no_error(desk):
    (chat := Chat(desk)).say("How much is the Border Fork?")
    with open_socket(desk, chat.token) as socket:
        say_seen(socket, chat, 0)
        frames_until(socket, "Border Fork")
        # The desk closes a socket that sends this, and waits for an answer that a stalled browser never gives.
        with socket.protocol_mutex:
            socket.protocol.send_text(b"x" * 5000)
            socket.socket.sendall(b"".join(socket.protocol.data_to_send()))
            chat.say("How much is the Teak Bench?")
    time.sleep(1.5)  # Daphne looks for failed applications once a second.
    assert "Disconnected" not in desk.log and "Traceback" not in desk.log
