import pytest
from django.forms import model_to_dict

from conversations.models import Outgoing
from desk.admin.settings import PAGES
from desk.models import AuditEvent, DeskSettings
from desk.secrets import identity_secret, webhook_secret
from tests.support import configure, form_on

pytestmark = pytest.mark.cluster


def url(page):
    return "/admin/desk/desksettings/" + ("1/change/" if page == "memory" else f"{page}/")


def opened(client, page):
    return form_on(client.get(url(page)), "#settings")


def test_every_setting_is_on_one_page():
    assert sorted(" ".join(PAGES.values()).split()) == sorted(model_to_dict(DeskSettings(), exclude=["id"]))


def test_saving_an_untouched_page_changes_nothing(admin_client):
    configure(
        greeting="Hello.\nAsk away.", prompt_token_price="1.25", business_hours="Mon 9-17\nTue 9-17", time_zone="CET"
    )
    before, events = model_to_dict(DeskSettings.load()), AuditEvent.objects.count()
    for page in PAGES:
        assert admin_client.post(url(page), opened(admin_client, page)).status_code == 302
    assert model_to_dict(DeskSettings.load()) == before and AuditEvent.objects.count() == events


def test_a_page_opened_earlier_saves_only_what_was_edited_on_it(admin_client):
    first, second = opened(admin_client, "refunds"), opened(admin_client, "refunds")
    admin_client.post(url("refunds"), first | {"refund_window_days": 14})
    admin_client.post(url("refunds"), second | {"auto_approval_limit": "20 GBP"})
    assert (DeskSettings.load().refund_window_days, DeskSettings.load().auto_approval_limit) == (14, "20 GBP")


def test_two_edits_of_one_setting_are_shown_before_the_second_is_saved(admin_client):
    first, second = opened(admin_client, "refunds"), opened(admin_client, "refunds")
    admin_client.post(url("refunds"), first | {"refund_window_days": 14, "goodwill_refunds": 2})
    refusal = admin_client.post(url("refunds"), second | {"refund_window_days": 30})
    assert "changed to “14”" in refusal.text and DeskSettings.load().refund_window_days == 14
    admin_client.post(url("refunds"), form_on(refusal, "#settings"))
    assert (DeskSettings.load().refund_window_days, DeskSettings.load().goodwill_refunds) == (30, 2)


def test_a_bad_value_is_named_and_nothing_is_saved(admin_client):
    page = admin_client.post(url("shop"), opened(admin_client, "shop") | {"name": "Yard", "business_hours": "soon"})
    assert "“soon” cannot be read" in page.text and 'value="Yard"' in page.text
    assert DeskSettings.load().name == "Support"


def test_who_may_only_look_sees_no_secret_and_cannot_save(signed_in, admin_client):
    reader = signed_in("view_desksettings")
    for page, secret in {"widget": identity_secret(), "alerts": webhook_secret()}.items():
        assert secret in admin_client.get(url(page)).text and secret not in reader.get(url(page)).text
        assert reader.post(url(page), opened(reader, page)).status_code == 403
    assert signed_in().get(url("shop")).status_code == 403 and admin_client.get(url("nothing")).status_code == 404


def test_the_theme_tries_only_a_colour(client, db):
    assert "--accent: #ffee00; --on-accent: #000" in client.get("/theme.css", {"accent": "#ffee00"}).text
    assert "--accent: #3b5bdb;" in client.get("/theme.css", {"accent": "red; } body { display: none"}).text


def test_a_pasted_address_becomes_its_site(admin_client):
    admin_client.post(url("widget"), {"widget_origins": "www.shop.example\r\nhttp://shop.example:81/teas?page=2"})
    assert DeskSettings.load().widget_origins == "https://www.shop.example\nhttp://shop.example:81"


def test_a_colleague_with_no_role_is_pointed_out(admin_client):
    account = {"username": "sam", "password1": "right horse 9", "password2": "right horse 9"}
    assert "has no role" in admin_client.post("/admin/auth/user/add/", account, follow=True).text


def test_the_address_from_the_admin_is_answered_and_is_in_the_tag_the_script_and_mail(
    settings, admin_client, client, customer
):
    settings.ALLOWED_HOSTS = ["testserver"]
    assert client.get("/widget.js", headers={"Host": "help.shop.example"}).status_code == 400
    admin_client.post(url("address"), {"public_url": "Help.Shop.example/admin/"})
    assert '"https://help.shop.example"' in client.get("/widget.js", headers={"Host": "help.shop.example"}).text
    assert "https://help.shop.example/widget.js" in admin_client.get(url("widget")).text
    customer.say("get me a person")
    assert "https://help.shop.example/staff/" in Outgoing.objects.get(purpose="hand-over alert").payload["body"]
    admin_client.post(url("address"), opened(admin_client, "address") | {"public_url": "https://hlep.shop.example"})
    assert admin_client.get(url("address"), headers={"Host": "help.shop.example"}).status_code == 200


@pytest.mark.parametrize("written", ["https://shop.example/desk", "ftp://shop.example", 'shop.example"', "a.example:0"])
def test_an_address_that_cannot_work_is_refused(admin_client, written):
    assert "with no path" in admin_client.post(url("address"), {"public_url": written}).text
