"""A later migration that rebuilds desk_auditevent on SQLite must make the triggers again."""

from django.db import migrations

REFUSAL = "'The audit log is append-only.'"
STATEMENTS = {
    "sqlite": [
        *(
            f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON desk_auditevent BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
            for verb in ("update", "delete")
        ),
        # INSERT OR REPLACE deletes a row without running the trigger for deletions.
        "CREATE TRIGGER audit_no_replace BEFORE INSERT ON desk_auditevent "
        f"WHEN EXISTS (SELECT 1 FROM desk_auditevent WHERE id = new.id) BEGIN SELECT RAISE(ABORT, {REFUSAL}); END",
    ],
    "postgresql": [
        f"CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE {REFUSAL}; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON desk_auditevent "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def create(apps, schema_editor):
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("desk", "0002_workspace")]
    operations = [migrations.RunPython(create)]
