from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from catalog import demo
from catalog.importing import runs
from catalog.models import ImportRun
from catalog.sources.shops import preview
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Reads, applies or undoes an import that was begun in the admin. The server runs this itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("number", type=int)

    def handle(self, *args: Any, number: int, **options: Any) -> None:
        for run in ImportRun.objects.filter(pk=number, state__in=ImportRun.WORKING):
            was_applying = run.state == ImportRun.State.APPLYING
            if run.shop:
                preview.work_on(run)
            else:
                runs.work_on(run)
            run.refresh_from_db()
            if was_applying and run.state == ImportRun.State.APPLIED and run.options.get("removes_demo"):
                with transaction.atomic():
                    run.update(message=demo.remove(), options=run.options | {"removes_demo": False})
