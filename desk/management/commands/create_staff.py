import secrets
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction

from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Creates a staff account with a role, and prints its generated password, once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--role", default="agent", help="agent, supervisor, 'catalogue editor' or administrator")
        parser.add_argument("--email", default="", help="where hand-over alerts go")
        parser.add_argument("--name", default="", help="the first name that customers see")

    @transaction.atomic
    def handle(self, *args: Any, username: str, role: str, email: str, name: str, **options: Any) -> None:
        group = Group.objects.filter(name__iexact=role.replace("-", " ").replace("_", " ")).first()
        if group is None:
            roles = ", ".join(Group.objects.values_list("name", flat=True)).lower()
            raise CommandError(f"There is no role called {role!r}. The roles are: {roles}.")
        user = User(username=username, email=email, first_name=name, is_staff=True)
        password = secrets.token_urlsafe(12)
        user.set_password(password)
        try:
            user.full_clean()
        except ValidationError as error:
            raise CommandError(error.messages[0]) from None
        user.save()
        user.groups.add(group)
        self.stdout.write(password)
