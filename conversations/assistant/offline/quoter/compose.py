"""Writes the reply from the evidence alone. It answers when there is no model, and whenever a draft fails."""

from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from catalog.records import Record
from conversations.assistant import formatting, localised
from conversations.assistant.formatting import escaped
from conversations.assistant.offline.plan import (
    Categories,
    Chat,
    Clarify,
    Gap,
    Handoff,
    Items,
    Missing,
    Part,
    Plan,
    Quote,
)
from conversations.assistant.offline.quoter.items import MAY_HELP, describe
from conversations.assistant.offline.quoter.labels import attribute_label, choice_label
from conversations.assistant.offline.task_intents import TaskIntent

OFFER = gettext_noop("If you like, ask for a person and I'll pass this on.")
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
_GAPS = {
    Gap.PRODUCT: gettext_lazy("I couldn't find that in our catalogue."),
    Gap.QUESTION: gettext_lazy("I couldn't find that in our catalogue or policies."),
    Gap.OFF_TOPIC: gettext_lazy(
        "Sorry, I can't help with that. I can answer questions about our products, prices and policies."
    ),
    Gap.NO_MATCH: gettext_lazy("I found nothing in our catalogue that meets all of that."),
    Gap.NO_MORE: gettext_lazy("That's all we have for that search."),
    Gap.WITHDRAWN: gettext_lazy("Sorry, that is no longer available."),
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
        case Clarify(candidates=()):
            return _("Which one do you mean? Tell me its name or code and I'll look it up.")
        case Clarify(candidates=(only,)):
            return _("Do you mean {name}? If not, tell me the name or code.").format(name=_label(only, ()))
        case Clarify():
            return "\n\n".join([_("Which one do you mean?"), _choices(part.candidates)])
        case Missing():
            return _missing(part, is_partly_answered)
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
    if part.is_weak:
        text = f"{_(MAY_HELP)} {text}"
    rest = _("That is only part of it. Ask me if you need another part.")
    return f"{text}\n\n{rest}" if part.is_partial else text


def _missing(part: Missing, is_partly_answered: bool) -> str:
    name = f"**{escaped(formatting.full_name(part.item))}**" if part.item else ""
    if part.gap is Gap.LEFT_OUT:
        return _(
            "That is more than I can answer at once. I left out “{start}” and what follows it, "
            "so please send that again."
        ).format(start=escaped(part.left_out))
    if part.gap is Gap.DETAIL and part.asks:
        attributes = formatting.joined(map(attribute_label, part.asks), "or")
        text = _("Our catalogue doesn't give the {attributes} of {name}.").format(attributes=attributes, name=name)
        return f"{text} {_(OFFER)}"
    if is_partly_answered and part.gap in (Gap.DETAIL, Gap.QUESTION, Gap.OFF_TOPIC):
        return _("I couldn't find an answer to the rest of your message.")
    sentences = [_not_found(part.gap, name, is_partly_answered)]
    if part.gap is Gap.QUESTION or (part.gap is Gap.DETAIL and not part.alternatives):
        sentences.append(_(OFFER))
    if len(part.alternatives) == 1:
        sentences.append(_("You might look at {name}.").format(name=_label(part.alternatives[0], ())))
    elif part.alternatives:
        sentences.append("\n\n".join([_("You might look at these:"), _choices(part.alternatives)]))
    return " ".join(sentences)


def _not_found(gap: Gap, name: str, is_partly_answered: bool) -> str:
    if gap is Gap.DETAIL and name:
        return _("I couldn't find that in what our catalogue says about {name}.").format(name=name)
    if gap is Gap.DETAIL:
        return _("I couldn't find that in what our catalogue says.")
    if gap is Gap.WITHDRAWN and name:
        return _("Sorry, {name} is no longer available.").format(name=name)
    if gap is Gap.PRODUCT and is_partly_answered:
        return _("I couldn't find the other thing you asked about in our catalogue.")
    return str(_GAPS[gap])


def _label(record: Record, others: tuple[Record, ...]) -> str:
    return f"**{escaped(choice_label(record, others))}**"


def _choices(records: tuple[Record, ...]) -> str:
    return "\n".join(f"{number}. {_label(record, records)}" for number, record in enumerate(records, 1))
