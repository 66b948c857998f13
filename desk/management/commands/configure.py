import json
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction
from django.forms import model_to_dict

from desk import audit
from desk.commands import DeskCommand
from desk.models import DeskSettings
from desk.settings_changes import save_settings

FIELDS = {field.name: field for field in DeskSettings._meta.fields if field.editable and not field.primary_key}
_SWITCH = {"true": "True", "on": "True", "yes": "True", "false": "False", "off": "False", "no": "False"}


class Command(DeskCommand):
    help = "Changes the settings that the admin shows, and prints them all as one JSON object."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("changes", nargs="*", metavar="NAME=VALUE")

    def handle(self, *args: Any, changes: list[str], **options: Any) -> None:
        with transaction.atomic():
            settings = DeskSettings.load()
            for change in changes:
                _apply(settings, change)
            if changes:
                save_settings(settings, audit.COMMAND)
        self.stdout.write(json.dumps(model_to_dict(settings, list(FIELDS)), ensure_ascii=False, indent=2, default=str))


def _apply(settings: DeskSettings, change: str) -> None:
    name, equals, value = change.partition("=")
    if not equals:
        raise CommandError(f"Write each change as NAME=VALUE, not {change!r}.")
    if name not in FIELDS:
        raise CommandError(f"There is no setting called {name!r}. The settings are: {', '.join(FIELDS)}.")
    field = FIELDS[name]
    if field.max_length and len(value) > field.max_length:
        raise CommandError(f"{name}: the limit is {field.max_length} characters.")
    if field.get_internal_type() == "BooleanField":
        value = _SWITCH.get(value.lower(), value)
    is_null = field.null and not value
    try:
        setattr(settings, name, field.clean(None if is_null else value, settings))
    except ValidationError as error:
        choices = f" Choose from: {', '.join(str(key) for key, _ in field.flatchoices)}." if field.choices else ""
        raise CommandError(f"{name}: {error.messages[0]}{choices}") from None
