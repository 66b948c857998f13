"""Writes the reply from the evidence alone. It answers when there is no model, and whenever a draft fails."""

from datetime import date

from catalog.evidence import FAQ, ITEM, Record
from conversations.assistant import formatting
from conversations.assistant.attributes import label_of
from conversations.assistant.formatting import escaped
from conversations.assistant.plan import (
    Categories,
    Chat,
    Clarify,
    Gap,
    Handoff,
    Items,
    Missing,
    OrderIntent,
    Part,
    Plan,
    Quote,
)
from conversations.assistant.quoter.items import describe

CATEGORIES_SHOWN = 15
OFFER = "If you like, ask for a person and I'll pass this on."
_CHAT = {
    "greeting": "Hello{name}! What would you like to know?",
    "introduction": "Nice to meet you{name}. What would you like to know?",
    "how_are_you": "Ready to help, thank you{name}. What would you like to know?",
    "thanks": "You're welcome{name}! Is there anything else you'd like to know?",
    "goodbye": "Thanks for stopping by{name}. Goodbye!",
    "identity": "I'm an automated assistant. I answer from our catalogue, and you can always ask for a person.",
    "complaint": "I'm sorry I missed that. Try other words or the product's name, or ask for a person.",
}
_GAPS = {
    Gap.PRODUCT: "Sorry, we don't have that in our catalogue.",
    Gap.QUESTION: f"I couldn't find that in our catalogue or policies. {OFFER}",
    Gap.OFF_TOPIC: "Sorry, I can't help with that. I can answer questions about our products, prices and policies.",
    Gap.NO_MATCH: "Nothing in our catalogue matches that.",
    Gap.NO_MORE: "That's all we have for that search.",
    Gap.WITHDRAWN: "Sorry, that is no longer available.",
}


def compose(plan: Plan, today: date) -> str:
    is_partly_answered = bool(plan.sources)
    return "\n\n".join(_part(part, plan, today, is_partly_answered) for part in plan.parts)


def _part(part: Part, plan: Plan, today: date, is_partly_answered: bool) -> str:
    match part:
        case Items():
            return describe(part, today)
        case Quote():
            return quoted(part)
        case Clarify(candidates=()):
            return "Which one do you mean? Tell me its name or code and I'll look it up."
        case Clarify(candidates=(only,)):
            return f"Do you mean {_label(only, ())}? If not, tell me the name or code."
        case Clarify():
            return f"Which one do you mean?\n\n{_choices(part.candidates)}"
        case Missing():
            return _missing(part, is_partly_answered)
        case Categories():
            lines = [f"- {escaped(name)} ({size:,})" for name, size in part.sizes[:CATEGORIES_SHOWN]]
            ending = "There are more, too. " if len(part.sizes) > CATEGORIES_SHOWN else ""
            return "Here is what we have:\n\n" + "\n".join(lines) + f"\n\n{ending}Which would you like to see?"
        case OrderIntent():
            return ""
        case Handoff():
            return "I've asked for a person."
        case Chat(intent="own_name"):
            return (
                f"You told me that your name is {escaped(plan.customer_name)}."
                if plan.customer_name
                else "I don't have your name in what I can see of our chat."
            )
        case Chat():
            name = f", {escaped(plan.customer_name)}" if plan.customer_name else ""
            return _CHAT.get(part.intent, "All right{name}. Ask me anything else whenever you like.").format(name=name)


def quoted(part: Quote) -> str:
    record = part.record
    block = "\n".join(f"> {line}".rstrip() for line in part.excerpt.split("\n"))
    # An FAQ's "Yes" answers its own question, which may not be quite the customer's.
    if record.kind == FAQ:
        return f"From our FAQ, “{escaped(record.title)}”\n\n{block}"
    heading = record.sections[part.section].heading.rpartition("› ")[2]
    where = (
        f", under “{escaped(heading)}”"
        if part.section and heading != record.title and heading not in part.excerpt
        else ""
    )
    return f"From **{escaped(record.title)}**{where}:\n\n{block}"


def _missing(part: Missing, is_partly_answered: bool) -> str:
    name = f"**{escaped(formatting.full_name(part.item))}**" if part.item else ""
    if part.gap is Gap.DETAIL and part.asks:
        return f"Our catalogue doesn't give the {formatting.joined(map(label_of, part.asks), 'or')} of {name}. {OFFER}"
    if is_partly_answered and part.gap in (Gap.DETAIL, Gap.QUESTION, Gap.OFF_TOPIC):
        return "Our catalogue doesn't answer the rest of your message."
    if part.gap is Gap.DETAIL:
        text = f"Our catalogue doesn't say that{f' about {name}' if name else ''}."
        text += "" if part.alternatives else f" {OFFER}"
    else:
        text = f"Sorry, {name} is no longer available." if part.gap is Gap.WITHDRAWN and name else _GAPS[part.gap]
    if is_partly_answered and part.gap is Gap.PRODUCT:
        text = "I couldn't find the other thing you asked about in our catalogue."
    if len(part.alternatives) == 1:
        return f"{text} You might look at {_label(part.alternatives[0], ())}."
    return f"{text} You might look at these:\n\n{_choices(part.alternatives)}" if part.alternatives else text


def choice_label(record: Record, others: tuple[Record, ...]) -> str:
    """The message that a button sends to choose this entry. Items that share a name also get their SKU."""
    name = formatting.full_name(record) if record.kind == ITEM else record.title
    is_shared = sum(formatting.full_name(other) == name for other in others) > 1
    sku = record.sku or next((offer.sku for offer in record.offers if offer.sku), "")
    return f"{name} ({sku})" if is_shared and sku else name


def _label(record: Record, others: tuple[Record, ...]) -> str:
    return f"**{escaped(choice_label(record, others))}**"


def _choices(records: tuple[Record, ...]) -> str:
    return "\n".join(f"{number}. {_label(record, records)}" for number, record in enumerate(records, 1))
