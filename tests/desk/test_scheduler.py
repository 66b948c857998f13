import threading
from datetime import timedelta

from django.utils import timezone

from desk import scheduler
from desk.models import Job
from desk.scheduler import PeriodicJob, run_if_due, running


def test_a_job_runs_once_in_its_interval(db):
    runs = []
    for _ in range(2):
        run_if_due("sweep", timedelta(hours=1), lambda: runs.append(1))
    assert runs == [1]


def test_a_job_is_not_put_off_by_a_clock_that_was_set_back(db):
    Job.objects.create(name="sweep", due_at=timezone.now() + timedelta(days=1))
    runs = []
    run_if_due("sweep", timedelta(hours=1), lambda: runs.append(1))
    assert runs == [1]


def test_a_job_that_fails_is_logged_and_runs_again_while_another_hangs(caplog, monkeypatch):
    monkeypatch.setattr(scheduler, "RETRY_SECONDS", 0)
    has_recovered, runs = threading.Event(), []

    def fail_once():
        runs.append(1)
        if len(runs) == 1:
            raise OSError("disk full")
        has_recovered.set()

    with running([PeriodicJob("hangs", 0.001, has_recovered.wait), PeriodicJob("flaky", 0.01, fail_once)]):
        assert has_recovered.wait(30)
    assert "“flaky” failed" in caplog.text and "disk full" in caplog.text


def test_a_batch_job_pauses_only_once_it_has_no_more_work():
    pauses, batches = [], [True, True, False]

    class Stop:
        def wait(self, seconds):
            pauses.append(seconds)
            return not batches

    scheduler._repeat(PeriodicJob("index", 5, lambda: batches.pop(0), works_in_batches=True), Stop())
    assert pauses == [5, 0, 0, 5]


def test_shutdown_waits_for_a_job_that_asks_for_it():
    has_begun, finished = threading.Event(), []

    def write():
        has_begun.set()
        threading.Event().wait(0.1)
        finished.append(1)

    with running([PeriodicJob("index", 0.01, write, shutdown_seconds=30)]):
        assert has_begun.wait(30)
    assert finished
