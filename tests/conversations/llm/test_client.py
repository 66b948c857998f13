"""The openai client against a server on loopback that answers as real servers do."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from conversations.assistant.model.requests import Request, function_tool
from conversations.llm import client
from conversations.llm.endpoint import current_endpoint
from tests.served.model import answered, function_call, refusal

SEARCH = function_tool("search_catalog", "Searches.", {"type": "object", "properties": {}, "required": []})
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
    assert (completion.text, completion.prompt_tokens, completion.reply_tokens) == ("Hi there.", 321, 9)
    (sent,) = server.requests
    assert (sent["store"], sent["max_tokens"], sent["reasoning_effort"]) == (False, 4000, "low")
    assert "temperature" not in sent and "stream" not in sent


def test_a_second_opinion_goes_to_the_check_model(server, settings):
    server.draft, settings.CHECK_MODEL_NAME = "yes", "small"
    complete(), complete(is_second_opinion=True)
    assert [request["model"] for request in server.requests] == ["big", "small"]


@pytest.mark.parametrize(
    ("content", "calls"),
    [
        pytest.param(None, [function_call(NAME, ROSES, "a"), function_call(NAME, SEEDS, "b")], id="as documented"),
        pytest.param(None, [function_call(NAME, ROSES, ""), function_call(NAME, SEEDS, None)], id="no ids"),
        pytest.param("", [function_call(NAME, json.loads(each), each) for each in (ROSES, SEEDS)], id="objects"),
        pytest.param("It is £1.", [function_call(NAME, ROSES, "a"), function_call(NAME, SEEDS, "b")], id="beside text"),
        pytest.param(
            "".join(f'<tool_call>{{"name": "{NAME}", "arguments": {each}}}</tool_call>\n' for each in (ROSES, SEEDS)),
            None,
            id="in tags",
        ),
        pytest.param(
            f'```json\n[{{"name": "{NAME}", "parameters": {ROSES}}}, {{"name": "{NAME}", "arguments": {SEEDS}}}]```',
            [],
            id="in a code block",
        ),
    ],
)
def test_tool_calls_are_read_however_they_are_sent(server, content, calls):
    server.script = [answered(content, tool_calls=calls)]
    completion = complete()
    assert [(call.name, call.arguments["query"]) for call in completion.calls] == [(NAME, "roses"), (NAME, "seeds")]
    assert len({call.id for call in completion.calls} - {""}) == 2 and completion.text == ""
    sent_back = [(call["id"], call["function"]["arguments"]) for call in completion.message["tool_calls"]]
    assert sent_back == [(completion.calls[0].id, ROSES), (completion.calls[1].id, SEEDS)]


def test_broken_arguments_do_not_go_back_to_a_server_that_would_parse_them(server):
    server.script = [answered(tool_calls=[function_call(NAME, '{"query": "ro')])]
    completion = complete()
    assert completion.calls[0].arguments is None
    assert completion.message["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    "body",
    ["<h1>Proxy</h1>", "{", "null", "[]", "{}", '{"choices": []}', '{"choices": [{"message": null}]}', '{"error": {}}'],
)
@pytest.mark.parametrize("kind", ["application/json", "text/html"])
def test_a_response_that_is_no_completion_is_a_failure(server, body, kind):
    server.script = [(200, {"Content-Type": kind}, body)]
    assert "could not be read" in complete().error


@pytest.mark.parametrize(
    ("status", "message", "dropped"),
    [
        (400, "smollm2 does not support tools", "tools"),
        (404, "No endpoints found that support tool use.", "tools"),
        (400, "Unrecognized request argument supplied: store", "store"),
        (422, "Extra inputs are not permitted", "store"),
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
    server.script, server.draft = [refusal(400, message)] * 3, "Hi."
    assert "context length" in complete().error
    assert complete().had_tools and all("tools" in request for request in server.requests)


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_thoughts_are_neither_shown_nor_counted_as_the_draft(server, opening):
    server.script = [answered(opening + "hm " * 2100 + "</think>It is £320.")]
    assert complete().text == "It is £320."


def test_an_overlong_draft_fails_and_is_charged(server):
    server.script = [answered("word " * 1600, usage=None)]
    completion = complete()
    assert "6,000" in completion.error and completion.tokens == Request(MESSAGES, (SEARCH,)).tokens + 2000


def test_a_call_that_times_out_is_charged_for_its_prompt(server):
    server.draft = "Too late."
    server.may_answer.clear()
    completion = complete(seconds=0.5)
    assert "No answer within" in completion.error and completion.prompt_tokens == Request(MESSAGES, (SEARCH,)).tokens


@pytest.mark.parametrize("wait", ["100", "Wed, 01 Jan 2200 00:00:00 GMT"])
def test_a_server_that_asks_for_a_rest_gets_it_and_no_customer_waits(server, wait):
    server.script = [refusal(429, "Slow down.", **{"Retry-After": wait})]
    first, second = complete(), complete()
    assert ("rate limit" in first.error, first.tokens) == (True, 0)
    assert not second.was_sent and len(server.requests) == 1


def test_one_server_error_is_tried_again(server):
    server.script, server.draft = [refusal(503, "Busy.")], "Hi."
    assert complete().text == "Hi."
