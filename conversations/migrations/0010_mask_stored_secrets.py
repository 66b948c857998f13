"""Masks the card numbers and other secrets that version 0.1 stored as they were typed."""

from django.db import migrations

from conversations.customers.redaction import mask_cards, mask_secrets

PREVIEW_LENGTH = 160


def masked(value):
    """Masks each text in a JSON value."""
    if isinstance(value, dict):
        return {key: masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [masked(each) for each in value]
    return masked_message("customer", value) if isinstance(value, str) else value


def mask_column(rows, column):
    for id_, value in rows.values_list("pk", column).iterator(200):
        if (new := masked(value)) != value:
            rows.filter(pk=id_).update(**{column: new})


def masked_message(role, text):
    if "••••" in text:  # A later release has masked it. The digits that it left could pass for another card.
        return text
    return mask_secrets(text) if role == "customer" else mask_cards(text)


def mask(apps, schema_editor):
    def rows(model):
        return apps.get_model("conversations", model).objects.using(schema_editor.connection.alias)

    typed = rows("Message").filter(role__in=["customer", "staff"]).order_by().values_list("conversation", "role", "text")
    affected = {id_ for id_, role, text in typed.iterator(2000) if masked_message(role, text) != text}
    for id_ in affected:
        previews = []
        for message in rows("Message").filter(conversation=id_).exclude(role="system").order_by("seq"):
            if (text := masked_message(message.role, message.text)) != message.text:
                rows("Message").filter(pk=message.pk).update(text=text, marks=[])  # Marks are places in the text.
            if text:
                previews.append(" ".join(text.split())[:PREVIEW_LENGTH])
        rows("Conversation").filter(pk=id_).update(opening=previews[0], latest=previews[-1])
        mask_column(rows("Turn").filter(conversation=id_), "trace")
    # A scenario outlives its conversation.
    for model, column in [("Scenario", "name"), ("ScenarioTurn", "message"), ("LabRun", "result")]:
        mask_column(rows(model), column)
    if affected and schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("INSERT INTO message_search(message_search) VALUES ('rebuild')")


class Migration(migrations.Migration):
    dependencies = [("conversations", "0009_alerts_mail_and_turns")]
    operations = [migrations.RunPython(mask)]
