import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from conversations.analytics.scenarios import save_as_scenario
from conversations.customers import erasure
from conversations.inbox import annotations
from conversations.learning.clusters import cluster_new_misses
from conversations.models import Cluster, Conversation, CustomerNote, Outgoing, Scenario, Turn
from conversations.runtime.jobs import send_mail
from desk.models import AuditEvent
from tests.support import Customer, configure

pytestmark = pytest.mark.cluster
PRICE = "How much is the Teak Bench?"


def test_erasing_a_customer_leaves_their_words_nowhere_and_the_audit_log_whole(
    really_committed, customer, admin_client, admin_user, settings
):
    (other := Customer()).say(PRICE)
    for each in (customer, customer.returning()):
        send_mail()
        each.say(f"My name is Quillon. {PRICE}", draft="It is £1.")
        each.say("do you sell quillon pianos?")
        each.say("get me a person")
        annotations.add_note(each.conversation, admin_user, "Quillon is in a hurry")
        save_as_scenario(each.conversation)
    cluster_new_misses()
    events = list(AuditEvent.objects.values())
    assert admin_client.post(f"{customer.page}erase").status_code == 302
    assert list(Conversation.objects.all()) == [other.conversation] and Turn.objects.count() == 1
    assert not any(model.objects.exists() for model in (CustomerNote, Cluster, Outgoing, Scenario))
    assert (
        not list((settings.DATA_DIR / "mail").iterdir()) and list(AuditEvent.objects.values())[: len(events)] == events
    )
    if connection.vendor == "sqlite":
        copy = shutil.copy(connection.settings_dict["NAME"], settings.DATA_DIR / "copy")
        assert b"quillon" not in Path(copy).read_bytes().lower()


def test_retention_deletes_old_conversations_but_not_one_with_a_refund_under_way(orders):
    old, recent, owed = Customer(), Customer(), Customer(id="c1", email="fern@example.com")
    owed.say("refund order 1002")
    owed.press("Confirm")
    Conversation.objects.exclude(pk=recent.conversation.pk).update(updated_at=timezone.now() - timedelta(days=31))
    erasure.apply_retention()
    assert old.stored()
    configure(retention_days=30)
    erasure.apply_retention()
    assert set(Conversation.objects.all()) == {recent.conversation, owed.conversation}
