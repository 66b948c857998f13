"""Writes the reply from the evidence alone. It answers when there is no model, and whenever a draft fails."""

from collections.abc import Sequence
from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from catalog.records import Record
from conversations.assistant import formatting, localised
from conversations.assistant.formatting import escaped
from conversations.assistant.offline.plan import (
    Alternative,
    Categories,
    Chat,
    Clarify,
    Gap,
    Handoff,
    Items,
    Missing,
    OverBudget,
    Part,
    Plan,
    Quote,
)
from conversations.assistant.offline.quoter.items import describe, scope_of
from conversations.assistant.offline.quoter.labels import choice_label
from conversations.assistant.offline.task_intents import TaskIntent

# Each without and with the customer's name.
_CHAT = {
    "greeting": (
        gettext_lazy("Hello! What would you like to know?"),
        gettext_lazy("Hello, {name}! What would you like to know?"),
    ),
    "introduction": (
        gettext_lazy("Nice to meet you. What would you like to know?"),
        gettext_lazy("Nice to meet you, {name}. What would you like to know?"),
    ),
    "how_are_you": (
        gettext_lazy("Ready to help, thank you. What would you like to know?"),
        gettext_lazy("Ready to help, thank you, {name}. What would you like to know?"),
    ),
    "thanks": (
        gettext_lazy("You're welcome! Is there anything else you'd like to know?"),
        gettext_lazy("You're welcome, {name}! Is there anything else you'd like to know?"),
    ),
    "goodbye": (
        gettext_lazy("Thanks for stopping by. Goodbye!"),
        gettext_lazy("Thanks for stopping by, {name}. Goodbye!"),
    ),
    "own_name": (
        gettext_lazy("I don't have your name in what I can see of our chat."),
        gettext_lazy("I have your name as {name}."),
    ),
    "acknowledgement": (
        gettext_lazy("All right. Ask me anything else whenever you like."),
        gettext_lazy("All right, {name}. Ask me anything else whenever you like."),
    ),
}


def compose(plan: Plan, today: date) -> str:
    is_partly_answered = bool(plan.item_parts or plan.quotes)
    paragraphs = []
    if any(isinstance(part, Handoff) and part.is_complaint for part in plan.parts):
        paragraphs.append(_("I'm sorry about that."))
    for part in plan.parts:
        paragraphs.append(_part(part, plan, today, is_partly_answered))
    return "\n\n".join(filter(None, paragraphs))


def _part(part: Part, plan: Plan, today: date, is_partly_answered: bool) -> str:
    match part:
        case Items():
            return describe(part, today)
        case Quote():
            return quoted(part)
        case Clarify(lists_topics=True):
            return _("Which topic would you like to read about?")
        case Clarify(candidates=()):
            return _("Which one do you mean? Tell me its name or code and I'll look it up.")
        case Clarify(candidates=(only,)):
            return _("Do you mean {name}? If not, tell me the name or code.").format(name=_label(only, ()))
        case Clarify():
            return "\n\n".join([_("Which one do you mean?"), _choices([Alternative(each) for each in part.candidates])])
        case Missing():
            return _missing(part, today, is_partly_answered)
        case OverBudget():
            names = ", ".join(_label(record, part.records) for record in part.records)
            return _("Over your budget of {amount}: {names}.").format(amount=escaped(part.budget), names=names)
        case Categories():
            return _categories(part)
        case TaskIntent() | Handoff():  # Their effects say what was done.
            return ""
        case Chat(intent="identity"):
            return _("I'm an automated assistant. I answer from our catalogue, and you can always ask for a person.")
        case Chat(intent="forgotten"):
            return _("All right, I have forgotten that.")
        case Chat(intent="signed_name"):
            return _(
                "I have kept no name for you, but the shop tells me the one on your account while you are signed in."
            )
        case Chat(intent="complaint"):
            return _("I'm sorry I missed that. Try other words or the product's name, or ask for a person.")
        case Chat():
            plain, with_name = _CHAT.get(part.intent, _CHAT["acknowledgement"])
            return with_name.format(name=escaped(plan.customer_name)) if plan.customer_name else str(plain)


def _categories(part: Categories) -> str:
    lines = [f"{place}. {escaped(name)} ({localised.number(size)})" for place, (name, size) in enumerate(part.sizes, 1)]
    ending = [_("Which would you like to see?")]
    if part.total > len(part.sizes):
        ending.insert(0, _("These are the largest of {total} categories.").format(total=localised.number(part.total)))
    return "\n\n".join([_("Here is what we have:"), "\n".join(lines), " ".join(ending)])


def quoted(part: Quote) -> str:
    text = formatting.quotation(part.record, part.section, part.excerpt)
    rest = _("That is only part of it. Ask me if you need another part.")
    return f"{text}\n\n{rest}" if part.is_partial else text


def _missing(part: Missing, today: date, is_partly_answered: bool) -> str:
    sentences = [_gap(part, is_partly_answered)]
    if part.may_be_foreign:
        sentences.append(_("For now I understand only English."))
    if part.alternatives:
        sentences.append(ngettext("This comes closest:", "These come closest:", len(part.alternatives)))
    elif part.gap is Gap.UNSURE and not is_partly_answered:
        sentences.append(_("Try other words, or choose below."))
    paragraphs = [" ".join(sentences), _choices(part.alternatives)]
    if part.describes_item and part.item:
        paragraphs.insert(0, describe(Items((part.item,)), today))
    return "\n\n".join(filter(None, paragraphs))


def _gap(part: Missing, is_partly_answered: bool) -> str:
    name = f"**{escaped(formatting.full_name(part.item))}**" if part.item else ""
    match part.gap:
        case Gap.LEFT_OUT:
            return _(
                "That is more than I can answer at once. I left out “{start}” and what follows it, "
                "so please send that again."
            ).format(start=escaped(part.left_out))
        case Gap.NO_MATCH if part.search and part.search.goes_on:
            return " ".join(filter(None, [scope_of(part.search), _("None of those meets all of that.")]))
        case Gap.NO_MATCH if part.search and (part.search.conditions.lowest or part.search.conditions.highest):
            return _("I found no match at that price.")
        case Gap.NO_MATCH:
            return _("I found nothing in our catalogue that meets all of that.")
        case Gap.NO_MORE:
            return _("That's all I found for that search.")
        case Gap.WITHDRAWN if part.item is None:
            return _("Sorry, that is no longer available.")
        case Gap.WITHDRAWN:
            return _("Sorry, {name} is no longer available.").format(name=name)
        case _ if is_partly_answered:
            return _("I couldn't find an answer to the rest of your message.")
        case Gap.DETAIL:
            return _("I couldn't find an answer to that about {name}.").format(name=name)
        case _ if part.alternatives and not part.may_be_foreign:
            return _("I'm not sure of the answer.")
        case _:
            return _("I'm not sure that I understood.")


def _label(record: Record, others: tuple[Record, ...]) -> str:
    return f"**{escaped(choice_label(record, others))}**"


def _choices(alternatives: Sequence[Alternative]) -> str:
    records = tuple(alternative.record for alternative in alternatives)
    lines = []
    for number, alternative in enumerate(alternatives, 1):
        record = alternative.record
        line = f"{number}. {_label(record, records)}"
        price = escaped(formatting.price_text(record))
        facts = [price] if price and price not in line else []
        if formatting.is_sold_out(record):
            facts.append(formatting.stock_text(record))
        about = ". ".join(filter(None, [", ".join(facts), escaped(alternative.hint)]))
        lines.append(f"{line}: {about}" if about else line)
    return "\n".join(lines)
