from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate


class DeskConfig(AppConfig):
    name = "desk"

    def ready(self) -> None:
        from desk.db.locks import limit_lock_waits
        from desk.roles import create_roles

        connection_created.connect(limit_lock_waits)
        post_migrate.connect(create_roles, sender=self)
