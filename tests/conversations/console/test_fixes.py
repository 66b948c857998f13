from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from catalog.models import Faq, Item
from conversations.chat.scenarios import replay
from conversations.console import fixes, question_runs
from conversations.customers.erasure import apply_retention, erase_customer
from conversations.models import Conversation, PlaygroundTurn, QuestionResult, Scenario
from desk.models import DeskSettings
from tests.support import configure, form_on

pytestmark = pytest.mark.cluster
MIXER = "Do you hire out cement mixers?"
NEW_FAQ = {"action": "faq", "question": MIXER, "answer": "Yes, for £18 a day."}


@pytest.fixture(autouse=True)
def nothing_indexes_meanwhile(monkeypatch):
    monkeypatch.setattr(fixes, "INDEX_WAIT_SECONDS", 0)


def asked_again(client, saved):
    return client.post(saved.url, {"action": "ask"})


def passes(engine):
    return [result.is_right for result in replay(Scenario.objects.get(), engine, DeskSettings.load())]


def test_a_new_faq_answers_on_the_spot_and_the_transcript_is_left_alone(customer, garden, admin_client):
    reply = customer.say(MIXER)
    url = f"/admin/replies/{reply.pk}/fix/"
    assert url in admin_client.get(customer.page).text
    page = asked_again(admin_client, admin_client.post(url, NEW_FAQ))
    assert "£18" in page.context["answer"].reply["text"] and passes(garden) == [True]
    assert customer.last_message().text == reply.text and "cement" not in admin_client.get("/admin/").text
    erase_customer(customer.conversation.owner, "admin")
    assert not Scenario.objects.exists()


def test_editing_the_entry_comes_back_and_asks_with_the_same_memory(garden, admin_client):
    for text in ("Tell me about the Teak Bench", "how much is it?"):
        admin_client.post("/admin/playground/", {"budget": 12, "text": text})
    page = admin_client.get(f"/admin/playground/{PlaygroundTurn.objects.last().pk}/fix/")
    edit = BeautifulSoup(page.text, "html.parser").find("a", string="Edit")["href"]
    form = form_on(admin_client.get(edit), "#item_form")
    assert (
        "It now rests on" in asked_again(admin_client, admin_client.post(edit, form | {"variants-0-price": 299})).text
    )
    assert "£299" in PlaygroundTurn.objects.last().reply["text"] and passes(garden) == [True]


def test_a_wording_is_added_to_an_faq(garden, admin_client):
    question, faq = "Could you make it look like a birthday present?", Faq.objects.get(key="gift-wrap")
    question_runs.create("one", "admin", [question])
    question_runs.work_once()
    result = QuestionResult.objects.get()
    wording = {"action": "wording", "faq": faq.pk, "wording": question}
    asked_again(admin_client, admin_client.post(f"/admin/tests/results/{result.pk}/fix/", wording))
    result.refresh_from_db()
    assert "£2.50" in result.reply["text"] and "£2.50" not in result.earlier["text"]
    assert faq.versions.first().author == "admin, fixing an answer"


def test_running_again_lists_a_fixed_question_as_changed_once(garden, admin_client):
    run = question_runs.create("one", "admin", [MIXER])
    question_runs.work_once()
    asked_again(admin_client, admin_client.post(f"/admin/tests/results/{run.results.get().pk}/fix/", NEW_FAQ))
    url, is_listed = f"/admin/tests/{run.pk}/", []
    for _ in range(2):
        url = admin_client.post(url, {"action": "again"}).url
        while question_runs.work_once():
            pass
        is_listed.append("£18" in admin_client.get(url, {"show": "changed"}).text)
    assert is_listed == [True, False]


def test_the_fix_of_a_follow_up_keeps_the_message_that_it_followed(customer, garden, admin_client):
    customer.say(first := "Tell me about the Teak Bench")
    reply = customer.say(question := "Can it be engraved?")
    faq = {"action": "faq", "question": question, "answer": "Yes, for £25."}
    asked_again(admin_client, admin_client.post(f"/admin/replies/{reply.pk}/fix/", faq))
    assert [turn.message for turn in Scenario.objects.get().turns.all()] == [first, question]


def test_a_change_that_does_not_help_is_not_called_a_fix(customer, garden, admin_client):
    other = NEW_FAQ | {"question": "Is the yard heated?", "answer": "No."}
    page = asked_again(admin_client, admin_client.post(f"/admin/replies/{customer.say(MIXER).pk}/fix/", other))
    assert "did not answer this" in page.text and passes(garden) == [False]
    assert "cement" in admin_client.get("/admin/").text


def test_roles_apply(customer, hire, signed_in):
    url, count = f"/admin/replies/{customer.say(MIXER).pk}/fix/", Faq.objects.count()
    assert "Fix this answer" not in hire("Agent").client.get(customer.page).text
    for client in (
        hire("Agent").client,
        hire("Catalogue editor").client,
        signed_in("view_conversation", "change_item"),
    ):
        assert client.post(url, NEW_FAQ).status_code == 403
    assert Faq.objects.count() == count


def test_an_entrys_page_returns_only_to_the_admin(garden, admin_client):
    url = f"/admin/catalog/faq/{Faq.objects.first().pk}/change/?next=https://elsewhere.example/admin/"
    assert admin_client.post(url, form_on(admin_client.get(url), "#faq_form")).url == "/admin/catalog/faq/"


def test_a_fix_keeps_no_more_of_a_customers_words_than_it_needs_and_no_longer(customer, admin_client):
    customer.say("I am Fern Smith")
    url = f"/admin/replies/{customer.say(MIXER).pk}/fix/"
    for _ in range(2):  # As by a double click.
        asked_again(admin_client, admin_client.post(url, NEW_FAQ))
    assert [turn.message for turn in Scenario.objects.get().turns.all()] == [MIXER]
    assert Faq.objects.filter(title=MIXER).count() == 1
    configure(retention_days=1)
    Conversation.objects.update(updated_at=timezone.now() - timedelta(days=2))
    apply_retention()
    assert not Scenario.objects.exists()


def test_an_edited_scenario_is_not_replaced_and_leaves_nothing_in_djangos_log(customer, hire, admin_client):
    supervisor = hire("Supervisor").client
    saved = supervisor.post(f"/admin/replies/{customer.say(MIXER).pk}/fix/", NEW_FAQ)
    edited = asked_again(supervisor, saved).context["scenario"]
    url = f"/admin/conversations/scenario/{edited.pk}/change/"
    admin_client.post(url, form_on(admin_client.get(url), "#scenario_form") | {"name": "Fern's mixer"})
    asked_again(supervisor, saved)
    assert Scenario.objects.get(pk=edited.pk).name == "Fern's mixer"
    admin_client.post(url.replace("change", "delete"), {"post": "yes"})
    assert Scenario.objects.count() == 1 and not LogEntry.objects.exists()


def test_a_scenario_keeps_the_product_that_was_on_screen(customer, garden, admin_client):
    reply = customer.say("How much is this?")
    customer.conversation.messages.filter(role="customer").update(viewing="FN-300")
    bench = Item.objects.get(title="Teak Bench")
    admin_client.post(f"/admin/replies/{reply.pk}/fix/?changed={bench.pk}", {"action": "ask"})
    assert passes(garden) == [True]


def test_a_new_faq_can_be_taken_back_by_its_writer_and_contradicts_none(customer, hire):
    writer, url = hire("Supervisor").client, f"/admin/replies/{customer.say(MIXER).pk}/fix/"
    assert "has this question already" in writer.post(url, NEW_FAQ | {"question": "do you gift wrap?"}).text
    asked_again(writer, saved := writer.post(url, NEW_FAQ))
    hire("Supervisor").client.post(saved.url, {"action": "withdraw"})
    assert Faq.objects.get(title=MIXER).active
    writer.post(saved.url, {"action": "withdraw"})
    assert not Faq.objects.get(title=MIXER).active and not Scenario.objects.exists()


def test_an_answer_that_stays_the_same_is_not_called_fixed(customer, admin_client):
    reply = customer.say("Do you gift wrap?")
    url = f"/admin/replies/{reply.pk}/fix/?changed={reply.sources[0]['entry']}"
    assert "the same as before" in admin_client.post(url, {"action": "ask"}).text and not Scenario.objects.exists()
