from django.apps import apps

from conversations.console import playground
from conversations.models import PlaygroundTurn
from desk.models import AuditEvent, DeskSettings
from tests.support import configure, keys, play


def press(client, budget=12, **fields):
    return client.post("/admin/playground/", {"budget": budget, **fields}, follow=True)


def last():
    return PlaygroundTurn.objects.last()


def test_it_answers_as_the_chat_does(garden, admin_client):
    messages = ["What lawn mowers do you have?", "how much is the second one?"]
    for text in messages:
        press(admin_client, text=text)
    assert last().message.text == play(messages).text and len(keys(last().message)) == 1


def test_another_budget_is_tried_without_changing_the_desks(garden, admin_client):
    for text in ("Tell me about the Teak Bench", "how much is it?"):
        press(admin_client, text=text)
    assert "£320" in last().message.text
    page = press(admin_client, budget=0, action="again")
    assert "£320" not in last().message.text and "had fallen out" in page.text
    assert PlaygroundTurn.objects.count() == 2 and DeskSettings.load().memory_budget == 50
    press(admin_client, budget=4, action="adopt")
    assert DeskSettings.load().memory_budget == 4


def test_it_follows_the_memory_page(garden, admin_client):
    assert press(admin_client, budget=4, text="hi").context["budget"] == 4
    configure(max_memory_messages=8)
    assert admin_client.get("/admin/playground/").context["budget"] == 8


def test_it_leaves_no_trace_outside_itself(orders, admin_client):
    configure(alert_emails="desk@example.com")
    tables = [AuditEvent, *(m for m in apps.get_app_config("conversations").get_models() if m is not PlaygroundTurn)]
    before = [table.objects.count() for table in tables]
    for text in ("My name is Sam", "Do you sell yachts?", "get me a person", "I want a refund for order 1001"):
        page = press(admin_client, text=text).text
    assert "A test alerts nobody." in page and "With sample orders”." in page
    assert [table.objects.count() for table in tables] == before


def test_each_person_has_their_own_and_roles_apply(garden, hire):
    editor, supervisor = hire("Catalogue editor").client, hire("Supervisor").client
    press(editor, text="my card is 4111 1111 1111 1111, any yachts?")
    assert "4111 1111" not in str(PlaygroundTurn.objects.values().get())
    assert "yachts" not in press(supervisor, action="clear").text and PlaygroundTurn.objects.count() == 1
    assert press(editor, action="adopt").status_code == press(hire("Agent").client, text="hi").status_code == 403


def test_its_limits_are_named(garden, admin_client, monkeypatch):
    assert "limit is 4,000" in press(admin_client, text="a" * 4001).text
    assert "from 0 to 500" in press(admin_client, budget=501, text="hi").text
    monkeypatch.setattr(playground, "MAX_TURNS", 1)
    assert [press(admin_client, text="hi").status_code for _ in range(2)] == [200, 400]


def test_an_order_conversation_is_rehearsed_on_samples_and_nothing_is_kept(garden, admin_client):
    tables = [AuditEvent, *(m for m in apps.get_app_config("conversations").get_models() if m is not PlaygroundTurn)]
    before = [table.objects.count() for table in tables]

    def choose(label, **values):
        labels = [button["label"] for button in PlaygroundTurn.objects.last().message.buttons]
        return press(admin_client, button=next(n for n, each in enumerate(labels) if label in each), **values).text

    press(admin_client, text="Where is my order?", with_orders="on")
    choose("SAMPLE-2")
    choose("Swap or exchange")
    assert "once the goods are back" in choose("Continue", **{"variant:PJ-S-OL": "PJ-L-NV"})
    assert "A supervisor has to approve" in choose("Confirm swap")
    assert [table.objects.count() for table in tables] == before
