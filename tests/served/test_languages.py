"""How a customer's language is chosen. The desk's own setting is French throughout."""

import uuid

import httpx
import pytest
from playwright.sync_api import expect

from tests.served.pages import serious_faults, signed_in

PRICE = "How much are the Long-Reach Loppers?"


@pytest.fixture(scope="module", autouse=True)
def french_desk(desk_without_model):
    desk_without_model.manage("configure", "language=fr")


@pytest.fixture
def client(desk):
    with httpx.Client(base_url=desk.url, trust_env=False, timeout=60) as client:
        yield client


def ask(page, text):
    page.locator("#text").fill(text)
    page.locator("#text").press("Enter")
    return page.locator("#log .assistant").last


@pytest.mark.parametrize(
    ("body", "header", "words"),
    [
        ({"language": "pt-BR"}, "de", "custa £\xa044,50"),
        ({"language": "en"}, "de", "costs £44.50"),
        ({"language": None}, "it, de-AT;q=0.8", "kostet 44,50\xa0£"),
        (None, "it", "coûte 44,50\xa0£GB"),
    ],
)
def test_the_api_takes_its_field_then_the_header_then_the_setting(client, body, header, words):
    opened = client.post("/api/v1/conversations", json=body, headers={"Accept-Language": header}).json()
    answer = client.post(
        f"/api/v1/conversations/{opened['id']}/messages",
        json={"client_id": str(uuid.uuid4()), "text": PRICE},
        headers={"Authorization": f"Bearer {opened['token']}"},
    )
    assert words in answer.json()["reply"]["text"]


@pytest.mark.parametrize("language", ["it", "German", 5, ["de"]])
def test_the_api_refuses_a_language_that_is_not_supplied(client, language):
    answer = client.post("/api/v1/conversations", json={"language": language})
    assert answer.status_code == 400 and "one of: en, es, fr, de, pt" in answer.json()["error"]


def test_the_setting_takes_only_a_supplied_language(desk):
    assert "Choose from: en, es, fr, de, pt." in desk.run("configure", "language=it").stderr


@pytest.mark.parametrize(
    ("path", "header", "language"),
    [
        ("/", "es-MX", "es"),
        ("/", "it", "fr"),
        ("/embed?language=pt-BR", "de", "pt"),
        ("/embed?language=it", "de", "de"),
        ("/staff/login/", "de", "en"),
        ("/admin/login/", "de", "en"),
    ],
)
def test_a_page_names_its_language(client, path, header, language):
    assert f'<html lang="{language}"' in client.get(path, headers={"Accept-Language": header}).text


def test_a_german_browser_gets_a_german_chat_and_an_english_inbox(browser, desk):
    with browser.new_context(base_url=desk.url, locale="de-DE", viewport={"width": 360, "height": 740}) as context:
        (page := context.new_page()).goto("/")
        page.get_by_role("button", name="Senden", exact=True).click()
        expect(page.locator("#refusal")).to_have_text("Schreiben Sie zuerst eine Nachricht.")
        page.get_by_role("button", name="Was verkaufen Sie?").click()
        expect(page.locator("#log .assistant")).to_contain_text("Das haben wir im Angebot:")
        expect(ask(page, PRICE).locator(".card-price")).to_have_text("44,50 £")
        page.get_by_role("button", name="Mit dem Team sprechen").click()
        expect(page.locator("#presence")).to_have_text("Warten auf das Team")
        page.get_by_label("Antwort per E-Mail erhalten").fill("a@b")
        page.keyboard.press("Enter")
        expect(page.locator("#refusal")).to_contain_text("Das ist keine E-Mail-Adresse.")
        assert not serious_faults(page)
        id_ = page.locator("#chat").get_attribute("data-conversation")
        staff = signed_in(context, desk, f"/staff/conversations/{id_}/")
        staff.get_by_label("Reply as yourself").fill("Guten Tag")
        staff.keyboard.press("Enter")
        expect(page.locator("#log .system").last).to_have_text("Jemand aus unserem Team ist dem Chat beigetreten.")
        expect(page.locator("#log .staff")).to_contain_text("Team")


def test_the_widgets_language_beats_the_browsers_and_may_change_between_pages(context, desk, receiver):
    def chat_in(language, launcher):
        tag = f'<script src="{desk.url}/widget.js" data-language="{language}" async></script>'
        receiver.page = f"<!doctype html><title>Shop</title><body>{tag}"
        page.goto(receiver.url)
        expect(page.get_by_role("button", name=launcher, include_hidden=True)).to_be_attached()
        return page.frame_locator("iframe")

    desk.manage("configure", f"widget_origins={receiver.url}")
    page = context.new_page()
    frame = chat_in("es", "Chat con Support")
    page.get_by_role("button", name="Chat con Support").click()
    expect(ask(frame, PRICE)).to_contain_text("cuesta 44,50 GBP")
    frame.get_by_role("button", name="Lo que recordamos").click()
    expect(frame.locator("#note-list")).to_contain_text("No tenemos notas sobre usted.")
    expect(ask(chat_in("pt-BR", "Conversar com Support"), "how much is it?")).to_contain_text("custa £ 44,50")
