import pytest

from conversations.llm.token_budget import reserve, settle, spent_today
from conversations.models import Outgoing, VisitorTokenUse
from conversations.notifications.budget_alerts import report_nearly_spent
from desk.models import DeskSettings
from tests.support import configure

pytestmark = pytest.mark.cluster


@pytest.fixture
def desk(db, settings):
    settings.RATE_LIMITS = True
    return DeskSettings.load()


@pytest.mark.parametrize("stored", [{}, {"daily_token_budget": None}])
def test_a_desk_has_a_ceiling_though_nobody_set_one(desk, stored):
    configure(**stored)
    desk = DeskSettings.load()
    assert not reserve(desk, "", 5_000_000) and "budget is used up" in reserve(desk, "", 1)


def test_a_visitor_has_a_tenth_and_the_others_go_on(desk, admin_client):
    assert not reserve(desk, "192.0.2.1", 400_000)
    settle(desk, "192.0.2.1", 100_000)
    assert "visitor's share" in reserve(desk, "192.0.2.1", 1) and not reserve(desk, "192.0.2.2", 7)
    assert spent_today(desk) == 500_007 and "192.0.2" not in str(list(VisitorTokenUse.objects.values()))
    assert "1 visitor used up their share" in admin_client.get("/admin/").text


def test_the_checklist_shows_the_budget_and_the_owner_is_told_once_when_it_is_near(
    desk, admin_client, configured_model
):
    configure(alert_emails="desk@example.com")
    reserve(desk, "", 3_900_000)
    report_nearly_spent()
    home = admin_client.get("/admin/").text
    assert "3,900,000 of its 5,000,000 tokens" in home and "nearly spent" not in home and not Outgoing.objects.exists()
    reserve(desk, "", 200_000)
    for _ in range(2):
        report_nearly_spent()
    assert "nearly spent" in admin_client.get("/admin/").text and "4,100,000" in Outgoing.objects.get().payload["body"]
