"""Writes the reply from the evidence alone. It answers when there is no model, and whenever a draft fails."""

from datetime import date

from catalog.evidence import FAQ, Record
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
from conversations.assistant.quoter.items import MAY_HELP, describe
from conversations.assistant.quoter.labels import choice_label

OFFER = "If you like, ask for a person and I'll pass this on."
APOLOGY = "I'm sorry about that."
LEFT_OUT = (
    "That is more than I can answer at once. I left out “{start}” and what follows it, so please send that again."
)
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
    Gap.PRODUCT: "I couldn't find that in our catalogue.",
    Gap.QUESTION: f"I couldn't find that in our catalogue or policies. {OFFER}",
    Gap.OFF_TOPIC: "Sorry, I can't help with that. I can answer questions about our products, prices and policies.",
    Gap.NO_MATCH: "I found nothing in our catalogue that meets all of that.",
    Gap.NO_MORE: "That's all we have for that search.",
    Gap.WITHDRAWN: "Sorry, that is no longer available.",
}


def compose(plan: Plan, today: date) -> str:
    is_partly_answered = bool(plan.item_parts or plan.quotes)
    apology = [APOLOGY] if Handoff(is_complaint=True) in plan.parts else []
    return "\n\n".join([*apology, *(_part(part, plan, today, is_partly_answered) for part in plan.parts)])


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
            lines = [f"{number}. {escaped(name)} ({size:,})" for number, (name, size) in enumerate(part.sizes, 1)]
            ending = f"These are the largest of {part.total:,} categories. " if part.total > len(part.sizes) else ""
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
    text = f"{MAY_HELP} {_quotation(part)}" if part.is_weak else _quotation(part)
    return f"{text}\n\nThat is only part of it. Ask me if you need another part." if part.is_partial else text


def _quotation(part: Quote) -> str:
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
    if part.gap is Gap.LEFT_OUT:
        return LEFT_OUT.format(start=escaped(part.left_out))
    if part.gap is Gap.DETAIL and part.asks:
        return f"Our catalogue doesn't give the {formatting.joined(map(label_of, part.asks), 'or')} of {name}. {OFFER}"
    if is_partly_answered and part.gap in (Gap.DETAIL, Gap.QUESTION, Gap.OFF_TOPIC):
        return "I couldn't find an answer to the rest of your message."
    if part.gap is Gap.DETAIL:
        text = f"I couldn't find that in what our catalogue says{f' about {name}' if name else ''}."
        text += "" if part.alternatives else f" {OFFER}"
    else:
        text = f"Sorry, {name} is no longer available." if part.gap is Gap.WITHDRAWN and name else _GAPS[part.gap]
    if is_partly_answered and part.gap is Gap.PRODUCT:
        text = "I couldn't find the other thing you asked about in our catalogue."
    if len(part.alternatives) == 1:
        return f"{text} You might look at {_label(part.alternatives[0], ())}."
    return f"{text} You might look at these:\n\n{_choices(part.alternatives)}" if part.alternatives else text


def _label(record: Record, others: tuple[Record, ...]) -> str:
    return f"**{escaped(choice_label(record, others))}**"


def _choices(records: tuple[Record, ...]) -> str:
    return "\n".join(f"{number}. {_label(record, records)}" for number, record in enumerate(records, 1))
