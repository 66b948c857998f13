import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.served.harness import Chat, eventually

PRICE = "How much is the Teak Bench?"
USAGE = "turn = Turn.objects.get(conversation='{}'); print([turn.model_calls, turn.prompt_tokens])"


def test_a_turn_makes_one_model_call_and_returns_its_sources(desk, model):
    model.draft = "It is £320."
    assert Chat(desk).post(PRICE) == (
        200,
        {
            "message": {"seq": 1, "role": "customer", "text": PRICE},
            "reply": {
                "seq": 2,
                "role": "assistant",
                "text": "It is £320.",
                "sources": [{"kind": "item", "key": "FN-300", "title": "Teak Bench"}],
                "suggestions": [],
                "outcome": "answered",
            },
        },
    )
    assert len(model.prompts) == 1 and PRICE in model.question and "£320" in model.question


def test_an_import_from_another_process_reaches_the_model_on_the_next_turn(desk, model):
    chat, model.draft = Chat(desk), "That one is £27."
    assert chat.say("How much is the Galvanised Watering Can?")["text"] == model.draft
    desk.import_text("sku,name,price\nWT-015,Galvanised Watering Can,£29\nBX-1,Owl Box,£30\n")
    for question, price in (("how much is it?", "£29"), ("and the owl box?", "£30")):
        model.draft = f"That one is {price}."
        assert chat.say(question)["text"] == model.draft
        assert question in model.question and price in model.question and "£27" not in model.question


def test_a_resend_is_stored_and_answered_once(desk, model):
    chat, model.draft = Chat(desk), "It is £320."
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: chat.post(PRICE, "same"), range(4)))
    assert answers == [chat.post(PRICE, "same")] * 4 and answers[0][1]["reply"]["text"] == model.draft
    assert chat.roles() == ["customer", "assistant"] and len(model.prompts) == 1


def test_every_message_of_a_burst_returns_the_one_reply(desk, model):
    chat, model.draft = Chat(desk), "It is £320. We accept Visa, Mastercard and PayPal."
    model.may_answer.clear()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(chat.say, PRICE)
        eventually(lambda: model.prompts)
        second = pool.submit(chat.say, "and do you take PayPal?")
        eventually(lambda: len(model.prompts) == 2)
        model.may_answer.set()
    assert first.result() == second.result() and first.result()["text"] == model.draft
    assert PRICE in model.question and "do you take PayPal?" in model.question
    assert [source["key"] for source in first.result()["sources"]] == ["FN-300"]
    calls, prompt_tokens = json.loads(desk.execute(USAGE.format(chat.id)))
    assert calls == 3 and prompt_tokens > 2 * 321  # The interrupted call counts too, by an estimate.


def test_a_call_that_closing_the_chat_cut_short_is_counted(desk, model):
    chat, model.draft = Chat(desk), "It is £320."
    model.may_answer.clear()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(chat.say, PRICE)
        eventually(lambda: model.prompts)
        chat.act("close")
        assert reply.result() is None
    assert json.loads(desk.execute(USAGE.format(chat.id)))[0] == 1


def test_only_its_own_token_opens_a_conversation(desk):
    mine, theirs = Chat(desk), Chat(desk)
    for token in (theirs.token, "", "nonsense"):
        assert desk.request(mine.path, token=token)[0] == 404
        assert desk.request(mine.path, {"client_id": "a", "text": "hi"}, token)[0] == 404
    assert desk.request("/api/v1/conversations/x/messages", token=mine.token)[0] == 404


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "JSON object"),
        (b"[" * 100_000, "JSON object"),
        (b"x" * 3_000_000, "too large"),
        ({"text": "hi"}, "client_id"),
        ({"client_id": "a", "text": " \u200b\n"}, "empty"),
        ({"client_id": "a", "text": ["hi"]}, "string"),
        ({"client_id": "a", "text": "x" * 4001}, "the limit is 4,000"),
        ({"client_id": "a", "text": "a\x00b"}, "not text"),
        ({"client_id": "a", "text": "a\ud83db"}, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_with_its_cause(desk, body, cause):
    chat = Chat(desk)
    status, answer = desk.request(chat.path, body, chat.token)
    assert 400 <= status < 500 and cause in answer["error"] and chat.roles() == []


@pytest.mark.parametrize("fault", ["500", "429", "html", "garbled", "cut", "length"])
def test_when_the_model_fails_the_quoter_answers(desk, model, fault):
    model.draft = "It is £320."
    assert Chat(desk).say(PRICE)["text"] == model.draft  # A success also keeps the circuit breaker closed.
    model.fault, model.draft = fault, "It is £320, and"
    assert Chat(desk).say(PRICE)["text"] == "**Teak Bench** (FN-300) costs £320."
    assert len(model.prompts) > 1


def test_a_model_that_hangs_is_given_up_on(serving, model):
    with serving(**model.env, DESK_MODEL_TIMEOUT="0.3") as desk:
        model.draft = "It is £320."
        model.may_answer.clear()
        assert Chat(desk).say(PRICE)["text"] == "**Teak Bench** (FN-300) costs £320."
    assert "No answer within 0.3 seconds" in desk.log


def test_a_turn_cut_off_by_a_crash_is_finished_after_the_restart(desk, model):
    chat, model.draft = Chat(desk), "It is £320."
    model.may_answer.clear()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(chat.say, PRICE)
        eventually(lambda: model.prompts)
        desk.kill()
        with suppress(OSError):
            waiting.result()
    model.may_answer.set()
    desk.start()
    eventually(lambda: chat.roles() == ["customer", "assistant"])
    assert chat.messages()[1]["text"] == model.draft


def test_a_pushed_change_is_right_on_the_next_turn(desk):
    token = desk.manage("create_api_token", "Till").strip()
    assert desk.request("/api/v1/catalog/entries", {"kind": "item", "key": "WT-060", "price": "58"}, token)[0] == 200
    assert "£58" in Chat(desk).say("How much is the Holiday Drip Kit?")["text"]
