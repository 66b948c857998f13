"""Full-text search now indexes terms that the desk has folded itself, so both databases find the same words.

The passages get their terms when the desk next starts. A later migration that rebuilds catalog_passage on SQLite must
make the triggers again.
"""

from django.db import migrations, models

TABLES = {"catalog_item_search": "items", "catalog_text_search": "shop-texts"}


def drop(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("ALTER TABLE catalog_passage DROP words")
        return
    for table in TABLES:
        for trigger in ("add", "retire", "delete"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS {table}_{trigger}")
        schema_editor.execute(f"DROP TABLE {table}")


def create(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute(
            "ALTER TABLE catalog_passage ADD words tsvector "
            "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED"
        )
        schema_editor.execute("CREATE INDEX passage_search ON catalog_passage USING gin (words)")
        return
    for table, shelf in TABLES.items():
        forget = f"INSERT INTO {table}({table}, rowid, terms) VALUES ('delete', old.id, old.terms)"
        was_listed = f"old.shelf = '{shelf}' AND old.entry_id IS NOT NULL"
        for statement in (
            f"CREATE VIRTUAL TABLE {table} USING fts5(terms, content='', tokenize='ascii')",
            f"INSERT INTO {table}(rowid, terms) SELECT id, terms FROM catalog_passage old WHERE {was_listed}",
            f"CREATE TRIGGER {table}_add AFTER INSERT ON catalog_passage "
            f"WHEN new.shelf = '{shelf}' AND new.entry_id IS NOT NULL "
            f"BEGIN INSERT INTO {table}(rowid, terms) VALUES (new.id, new.terms); END",
            f"CREATE TRIGGER {table}_retire AFTER UPDATE OF entry_id ON catalog_passage "
            f"WHEN {was_listed} AND new.entry_id IS NULL BEGIN {forget}; END",
            f"CREATE TRIGGER {table}_delete AFTER DELETE ON catalog_passage WHEN {was_listed} BEGIN {forget}; END",
        ):
            schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_indexes_for_categories")]
    operations = [
        migrations.RunPython(drop),
        migrations.AddField("passage", "terms", models.TextField(default="")),
        migrations.AddField("cataloguestate", "embedding_model", models.CharField(blank=True, default="", max_length=300)),
        migrations.AddField("cataloguestate", "passage_format", models.PositiveSmallIntegerField(default=0)),
        migrations.RunPython(create),
    ]
