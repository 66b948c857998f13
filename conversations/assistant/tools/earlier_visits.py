"""Finds the items of the customer's earlier conversations. Their facts are read afresh."""

from conversations.assistant.evidence.evidence import BRIEF
from conversations.assistant.memory.buffer import EARLIER, PastMention
from conversations.assistant.protocols import read_refs
from conversations.assistant.tools.tool import Result, Tool, ToolContext
from conversations.customers import history

MAX_ITEMS = 12


class EarlierVisits(Tool):
    """Lists the items that this customer was shown on earlier visits, as for "the one I asked about last week"."""

    name = "earlier_visits"
    only_reads = True

    @classmethod
    def is_offered(cls, context: ToolContext) -> bool:
        return context.desk.keeps_notes and history.earlier_replies(context.conversation).exists()

    def run(self, context: ToolContext) -> Result:
        evidence = context.evidence
        mentions = history.past_mentions(context.conversation, context.desk)
        # An item that a reply was all about is likelier to be meant than one of a list.
        latest_by_entry: dict[int, PastMention] = {}
        for mention in sorted(mentions, key=lambda mention: not mention.was_alone):
            latest_by_entry.setdefault(mention.ref.entry, mention)
        chosen = list(latest_by_entry.values())[:MAX_ITEMS]
        lines = []
        for item in read_refs(evidence.catalogue, [mention.ref for mention in chosen]):
            if evidence.add_item(item, BRIEF):
                mention = latest_by_entry[item.id]
                how = "by itself" if mention.was_alone else "in a list"
                lines.append(f"{evidence.label_of(item.id)} {how}, days ago: {(evidence.today - mention.day).days}")
                evidence.discussed.add(item.id)
                evidence.origins.setdefault(item.id, EARLIER)
        if not lines:
            return Result("No item was shown.")
        return Result("\n".join(["Use this only to tell which item is meant, and give no day from it.", *lines]))
