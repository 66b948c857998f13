from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from catalog.entries.versions import rewrite_outdated_passages
from catalog.search.embeddings import load_embedder
from catalog.search.engine import SearchEngine
from conversations.chat.scenarios import replay
from conversations.models import Scenario
from desk.commands import DeskCommand
from desk.models import DeskSettings


class Command(DeskCommand):
    help = "Replays the saved scenarios against today's catalogue and settings, and prints a score. It stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--fail-under", type=float, default=0, metavar="PERCENT", help="fail below this score")

    def handle(self, *args: Any, fail_under: float, **options: Any) -> None:
        scenarios = list(Scenario.objects.order_by("id").prefetch_related("turns"))
        if not any(turn.is_scored for scenario in scenarios for turn in scenario.turns.all()):
            raise CommandError(
                "There is nothing to score. Open a conversation under /staff/ and save it as a scenario."
            )
        rewrite_outdated_passages()
        engine = SearchEngine(load_embedder())
        desk = DeskSettings.load()
        if engine.index.embedder.is_semantic:
            engine.index.load_copy_in_memory()
        results = [result for scenario in scenarios for result in replay(scenario, engine, desk)]
        for result in results:
            if not result.is_right:
                self.stdout.write(str(result))
        right = sum(1 for result in results if result.is_right)
        score = 100 * right / len(results)
        self.stdout.write(f"Score: {right} of {len(results)} turns right ({score:.1f}%) in {len(scenarios)} scenarios.")
        if score < fail_under:
            raise CommandError(f"The score is under {fail_under:g}%.")
