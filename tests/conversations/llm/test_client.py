"""The openai client against a server on loopback that answers as real servers do."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.assistant.drafting.requests import Request
from conversations.assistant.drafting.search_tool import SEARCH
from conversations.llm import client
from conversations.llm.endpoint import current_endpoint
from conversations.llm.streams import Stream
from tests.served.model import fragment, refusal, streamed

MESSAGES = ({"role": "user", "content": "Hello. " * 100},)
ROSES, SEEDS = '{"query": "roses"}', '{"query": "seeds"}'
NAME = "search_catalog"


def complete(seconds=60, **fields):
    calls = client.complete(current_endpoint(), Request(MESSAGES, (SEARCH,), **fields), seconds)
    with ThreadPoolExecutor(1) as pool:  # A browser test may have left an event loop running in this thread.
        return pool.submit(client.run, calls).result()


@pytest.fixture
def server(configured_model):
    return configured_model


def test_a_call_is_capped_and_not_stored_and_has_no_temperature(server, settings):
    server.draft, settings.MODEL_REASONING_EFFORT = "Hi there.", "low"
    completion = complete()
    assert (completion.text, completion.tokens) == ("Hi there.", (321, 9))
    (sent,) = server.requests
    assert (sent["store"], sent["max_completion_tokens"], sent["reasoning_effort"]) == (False, 4000, "low")
    assert "temperature" not in sent


def test_a_second_opinion_goes_to_the_check_model(server, settings):
    server.draft, settings.CHECK_MODEL_NAME = "yes", "small"
    complete(), complete(is_second_opinion=True)
    assert [request["model"] for request in server.requests] == ["big", "small"]


@pytest.mark.parametrize(
    "deltas",
    [
        pytest.param(
            [
                fragment(NAME, "", index=0, id="a"),
                fragment(NAME, SEEDS[:5], index=1, id="b"),
                fragment(None, ROSES, index=0),
                fragment(None, SEEDS[5:], index=1),
            ],
            id="interleaved fragments",
        ),
        pytest.param([fragment(NAME, ROSES, index=0, id="a"), fragment(NAME, SEEDS, index=0, id="b")], id="one index"),
        pytest.param([fragment(NAME, ROSES), fragment(NAME, SEEDS)], id="no index or id"),
        pytest.param([fragment(NAME, json.loads(ROSES)), fragment(NAME, json.loads(SEEDS))], id="objects"),
        pytest.param(["It is £1.", fragment(NAME, ROSES, index=0), fragment(NAME, SEEDS, index=1)], id="beside text"),
        pytest.param(
            [f'<tool_call>{{"name": "{NAME}", "arguments": {each}}}</tool_call>\n' for each in (ROSES, SEEDS)],
            id="in tags",
        ),
        pytest.param(
            [f'```json\n[{{"name": "{NAME}", "parameters": {ROSES}}}, {{"name": "{NAME}", "arguments": {SEEDS}}}]```'],
            id="in a code block",
        ),
    ],
)
def test_tool_calls_are_read_however_they_are_sent(server, deltas):
    server.script = [streamed(*deltas)]
    completion = complete()
    assert [(call.name, call.arguments["query"]) for call in completion.calls] == [(NAME, "roses"), (NAME, "seeds")]
    assert len({call.id for call in completion.calls} - {""}) == 2 and completion.text == ""


@given(st.dictionaries(st.text(), st.text(), max_size=3), st.integers(1, 9))
def test_arguments_survive_being_cut_anywhere(arguments, size):
    written, stream = json.dumps(arguments), Stream()
    deltas = [fragment(NAME, "", index=0, id="a")]
    deltas += [fragment(None, written[at : at + size], index=0) for at in range(0, len(written), size)]
    for delta in deltas:
        stream.add({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]})
    assert [call.arguments for call in stream.completion(0, has_tools=True).calls] == [arguments]


@pytest.mark.parametrize(
    ("status", "message", "dropped"),
    [
        (400, "smollm2 does not support tools", "tools"),
        (404, "No endpoints found that support tool use.", "tools"),
        (400, "Unrecognized request argument supplied: store", "store"),
        (422, "Extra inputs are not permitted", "stream_options"),
    ],
)
def test_what_a_server_refuses_is_left_out_from_then_on(server, status, message, dropped):
    server.script, server.draft = [refusal(status, message)], "Hi."
    first, second = complete(), complete()
    assert (first.text, second.text, second.had_tools) == ("Hi.", "Hi.", dropped != "tools")
    assert [dropped in request for request in server.requests] == [True, False, False]


def test_an_error_about_one_request_does_not_take_the_tools_away(server):
    server.draft = "Hi."
    complete()
    server.script = [refusal(500, "Failed to parse the tool call.")]
    assert complete().had_tools and complete().had_tools


def test_an_overlong_prompt_is_not_taken_for_a_refusal_of_tools(server):
    message = "This model's maximum context length is 4096 tokens. Shorten the messages or tools."
    server.script, server.draft = [refusal(400, message)], "Hi."
    assert "context length" in complete().error
    assert complete().had_tools and len(server.requests) == 2


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_thoughts_are_neither_shown_nor_counted_as_the_draft(server, opening):
    server.script = [streamed(opening, "hm " * 2100, "</think>", "It is £320.")]
    assert complete().text == "It is £320."


def test_an_overlong_draft_fails_and_is_charged(server):
    server.script = [streamed("word " * 1600, usage=None)]
    completion = complete()
    assert "6,000" in completion.error and completion.tokens == (Request(MESSAGES, (SEARCH,)).tokens, 2000)


def test_a_call_that_times_out_is_charged_for_its_prompt(server):
    server.draft = "Too late."
    server.may_answer.clear()
    completion = complete(seconds=0.5)
    assert "No answer within" in completion.error and completion.tokens[0] == Request(MESSAGES, (SEARCH,)).tokens


@pytest.mark.parametrize("wait", ["100", "Wed, 01 Jan 2200 00:00:00 GMT"])
def test_a_server_that_asks_for_a_rest_gets_it_and_no_customer_waits(server, wait):
    server.script = [refusal(429, "Slow down.", **{"Retry-After": wait})]
    first, second = complete(), complete()
    assert ("RateLimitError" in first.error, first.tokens) == (True, (0, 0))
    assert not second.was_sent and len(server.requests) == 1


def test_one_server_error_is_tried_again(server):
    server.script, server.draft = [refusal(503, "Busy.")], "Hi."
    assert complete().text == "Hi."
