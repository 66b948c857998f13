"""Full-text search of transcripts, and the inbox's columns for conversations that were stored without them.

A later migration that rebuilds conversations_message on SQLite must make the triggers again.
"""

from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce, Substr

_FORGET = "INSERT INTO message_search(message_search, rowid, text) VALUES ('delete', old.id, old.text)"
SEARCH = {
    "sqlite": [
        "CREATE VIRTUAL TABLE message_search USING fts5(text, content='conversations_message', content_rowid='id', "
        "tokenize='porter unicode61 remove_diacritics 2')",
        "CREATE TRIGGER message_search_add AFTER INSERT ON conversations_message "
        "BEGIN INSERT INTO message_search(rowid, text) VALUES (new.id, new.text); END",
        f"CREATE TRIGGER message_search_delete AFTER DELETE ON conversations_message BEGIN {_FORGET}; END",
        "INSERT INTO message_search(message_search) VALUES ('rebuild')",
    ],
    "postgresql": ["CREATE INDEX message_search ON conversations_message USING gin (to_tsvector('english', text))"],
}


def create_search(apps, schema_editor):
    for statement in SEARCH[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def backfill(apps, schema_editor):
    alias = schema_editor.connection.alias
    conversations, messages, turns = (
        apps.get_model("conversations", name).objects.using(alias) for name in ("Conversation", "Message", "Turn")
    )
    for turn in turns.filter(state="done").iterator(500):
        tokens, violations = turn.trace.get("tokens", {}), turn.trace.get("violations")
        reply = messages.filter(turn=turn, role="assistant").first()
        items = [card["entry"] for card in reply.sources if card["kind"] == "item"] if reply else []
        turns.filter(pk=turn.pk).update(
            prompt_tokens=tokens.get("prompt") or tokens.get("estimate") or 0,
            reply_tokens=tokens.get("reply") or 0,
            milliseconds=round(sum(turn.trace.get("milliseconds", {}).values())),
            rejected_for=violations[0]["kind"][:24] if violations else "",
            subject=items[0] if len(items) == 1 else None,
        )
    own = messages.filter(conversation=OuterRef("pk")).exclude(role="system").annotate(start=Substr("text", 1, 160))
    conversations.update(
        opening=Coalesce(Subquery(own.order_by("seq").values("start")[:1]), Value("")),
        latest=Coalesce(Subquery(own.order_by("-seq").values("start")[:1]), Value("")),
        had_unanswered=Exists(own.filter(outcome="unknown")),
        had_rejected_draft=Exists(turns.filter(conversation=OuterRef("pk")).exclude(rejected_for="")),
        handed_over_at=Coalesce(
            Subquery(own.filter(outcome="handoff").order_by("seq").values("created_at")[:1]),
            Subquery(own.filter(role="staff").order_by("seq").values("created_at")[:1]),
        ),
    )
    conversations.filter(state="waiting").update(
        unread=1,
        asks_for_address=True,
        waiting_since=Subquery(own.filter(outcome="handoff").order_by("-seq").values("created_at")[:1]),
    )
    conversations.filter(state="staff").update(
        assignee=Subquery(own.filter(role="staff").order_by("-seq").values("author")[:1])
    )


class Migration(migrations.Migration):
    dependencies = [("conversations", "0002_workspace")]
    operations = [migrations.RunPython(create_search), migrations.RunPython(backfill)]
