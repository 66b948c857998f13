"""The admin's pages, in the order in which an owner thinks of them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.urls import reverse

from conversations.console.attention import MAY_SET_MAIL, MAY_SET_MODEL

MAY_TEST = "conversations.test_assistant"


@dataclass(frozen=True)
class Page:
    label: str
    url: str
    about: str
    needs: tuple[tuple[str, ...], ...]  # One permission of each of these.

    def is_open_to(self, user: Any) -> bool:
        return all(any(map(user.has_perm, choices)) for choices in self.needs)


@dataclass(frozen=True)
class Section:
    label: str
    pages: list[Page]


def sections_for(user: Any) -> list[Section]:
    found = (Section(label, [page for page in pages if page.is_open_to(user)]) for label, pages in _pages().items())
    return [section for section in found if section.pages]


def page_at(path: str, sections: list[Section]) -> Page | None:
    """The page itself, or the one that it belongs to."""
    pages, home = (page for section in sections for page in section.pages), reverse("admin:index")
    return next((page for page in pages if path == page.url or (path.startswith(page.url) and page.url != home)), None)


def _list(label: str, model: str, about: str) -> Page:
    app, name = model.split(".")
    needs = (f"{app}.view_{name}", f"{app}.change_{name}")
    return Page(label, reverse(f"admin:{app}_{name}_changelist"), about, (needs,))


def _settings(label: str, page: str, about: str) -> Page:
    url = reverse("admin:settings", args=[page]) if page else reverse("admin:desk_desksettings_change", args=[1])
    return Page(label, url, about, (("desk.view_desksettings", "desk.change_desksettings"),))


def _own(label: str, name: str, about: str, *permissions: str) -> Page:
    return Page(label, reverse(name), about, tuple((each,) for each in permissions))


@cache
def _pages() -> dict[str, list[Page]]:
    lab = "desk.change_desksettings", "conversations.view_conversation"
    return {
        "Start": [
            _own("Home", "admin:index", ""),
            _settings("Your shop", "shop", "What the desk calls itself, and when your people are there."),
            _settings("Address", "address", "Where the desk is on the web."),
        ],
        "Catalogue": [
            _list("Items", "catalog.item", "What you sell. Prices and stock are read from here on every turn."),
            _list("Policies", "catalog.policy", "Delivery, returns and your other terms, in your own words."),
            _list("FAQs", "catalog.faq", "Your own answers to questions that customers ask."),
            _list("Shops", "catalog.shop", "A connected shop keeps prices, stock and policies up to date by itself."),
            _list("Imports", "catalog.importrun", "Each upload and each reading of a shop, with what it changed."),
            _list("Feeds", "catalog.feed", "A file at a web address, which the desk reads again on a schedule."),
            _list("Attributes", "catalog.attribute", "Details of your items, such as their colour."),
            _list("API tokens", "catalog.apitoken", "Passwords for your own programs, to send items and orders."),
        ],
        "Assistant": [
            _own("Playground", "console:playground", "Chat as a customer. It counts in no report.", MAY_TEST),
            _own("Test questions", "console:runs", "See how real questions would be answered.", MAY_TEST),
            _own("Model", "console:model", "The AI that words the replies. The desk checks them.", MAY_SET_MODEL),
            _settings("Replies", "replies", "How the model writes."),
            _settings("Memory", "", "How much of a conversation the desk uses to know what a customer means."),
            _own("Memory lab", "memory_lab", "", *lab),
            _list("Scenarios", "conversations.scenario", "Questions with the answers that you expect of them."),
            _settings("Spending", "spending", "What the AI model costs, and the most that it may use."),
        ],
        "Widget": [
            _settings("Install", "widget", "Put the chat on your own site."),
            _settings("Appearance", "appearance", "What a customer sees before the first message."),
        ],
        "Orders": [
            _list("Orders", "conversations.order", "Imported orders. Those of a connected shop are looked up there."),
            _settings("Refund rules", "refunds", "What the desk may refund or cancel, and when a supervisor decides."),
        ],
        "Team": [
            _list("People", "auth.user", "Everyone who can sign in."),
            _list("Roles", "auth.group", "What each kind of colleague may do."),
            _settings("Alerts", "alerts", "What happens when a customer asks for a person."),
            _own("Mail", "console:mail", "The desk sends alerts, summaries and codes for orders.", MAY_SET_MAIL),
            _list(
                "Undelivered", "conversations.outgoing", "Mail, and messages to other programs, that could not be sent."
            ),
            _list("Saved replies", "conversations.savedreply", "Texts that staff can insert in the inbox."),
            _list("Tags", "conversations.tag", "Labels for conversations."),
            _list("Lock-outs", "axes.accessattempt", "Failed sign-ins. Delete one to let that person try again."),
            _settings("Privacy", "privacy", "How long the desk keeps what customers write."),
        ],
    }
