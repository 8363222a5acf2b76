import json
from functools import partial

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from drawbridge.app.errors import CannotStart
from drawbridge.app.jobs import names, queue, table, transitions
from drawbridge.app.jobs.batches import records as batches
from drawbridge.app.jobs.batches.outcomes import GroupOutcome, GroupVerdict
from drawbridge.app.jobs.database import migrate
from drawbridge.app.jobs.messages import Failure, FitLocation, Instalment, Split, Success
from drawbridge.app.jobs.transitions import Interruption, JobAttempt

FIRST = JobAttempt("job", 1)


def claim(connection, express=False):
    return queue.claim(connection, queue.Vacancy(express))


@pytest.fixture
def connection():
    """With one job in its first attempt."""
    engine = sa.create_engine("sqlite://")
    with engine.begin() as opened:
        migrate(opened)
        transitions.insert(opened, [b"{", b"}"], id="job", owner="me", seed=1, cost=1)
        assert transitions.assignment(opened, claim(opened)).body == [b"{", b"}"]
        yield opened
    engine.dispose()


def job(connection):
    return table.find(connection, "me", "job")


def test_the_migrations_make_the_tables_that_the_code_uses(connection):
    context = MigrationContext.configure(connection, opts={"version_table": "drawbridge_version"})
    assert compare_metadata(context, table.metadata) == []


def test_a_database_from_a_later_release_is_refused(connection):
    connection.exec_driver_sql("UPDATE drawbridge_version SET version_num = '999'")
    connection.connection.commit()
    with pytest.raises(CannotStart, match="later release"):
        migrate(connection)


def test_only_a_silent_attempt_is_rescued(connection):
    transitions.rescue(connection, silence=60 * 10**6)
    assert job(connection).status == "running"
    connection.execute(table.jobs.update().values(heartbeat_at=table.jobs.c.heartbeat_at - 61 * 10**6))
    transitions.rescue(connection, silence=60 * 10**6)
    assert job(connection).status == "queued"


def test_a_stale_attempt_changes_nothing(connection):
    transitions.rescue(connection, None)
    claim(connection)
    before = job(connection)
    assert not transitions.report(connection, FIRST, "sampling", 0.5)
    assert not transitions.succeed(connection, FIRST, Success(b"{}", True, 1))
    transitions.fail(connection, FIRST, Failure("a", "b"))
    transitions.interrupt(connection, FIRST, Interruption.CRASHED)
    assert (job(connection), table.discarded(connection, 9)) == (before, [FIRST.key])


def test_writes_may_be_repeated_after_a_lost_reply(connection):
    assert transitions.succeed(connection, FIRST, Success(b"{}", True, 10))
    assert transitions.succeed(connection, FIRST, Success(b"{}", True, 10))
    assert job(connection).stored_bytes == 14


def test_a_cancelled_job_cannot_succeed(connection):
    transitions.cancel(connection, "me", "job")
    assert not transitions.succeed(connection, FIRST, Success(b"{}", True, 1))
    assert table.discarded(connection, 9) == [FIRST.key]


def test_the_express_lane_tries_a_job_once_unless_it_had_to_yield(connection):
    transitions.interrupt(connection, FIRST, Interruption.YIELDED)
    assert claim(connection, express=True)
    transitions.interrupt(connection, JobAttempt("job", 2), Interruption.OUTRAN_EXPRESS)
    assert claim(connection, express=True) is None
    assert claim(connection)


def test_a_job_that_keeps_taking_its_server_down_fails(connection):
    while job(connection).status == "running":
        transitions.rescue(connection, None)
        claim(connection)
    assert (job(connection).attempt, job(connection).error["code"]) == (transitions.MAX_LOSSES, "worker_crashed")


@pytest.fixture
def predictions(connection):
    """Over the job, which has succeeded: one queued, one running and one finished."""
    transitions.succeed(connection, FIRST, Success(b'{"warnings":[]}', False, 1))
    names = ["queued", "running", "finished"]
    for name in reversed(names):
        transitions.insert(connection, [b"{}"], id=name, owner="me", seed=1, fit_id="job")
        if name != "queued":
            assignment = transitions.assignment(connection, claim(connection))
            assert assignment.fit == FitLocation(FIRST.job_id, FIRST.key)
    transitions.succeed(connection, JobAttempt("finished", 1), Success(b"{}", False, 1))
    return names


def test_deleting_a_fit_fails_only_its_unfinished_predictions(connection, predictions):
    assert {ended.job_id for ended in transitions.delete(connection, "me", "job")} == {"job", "queued", "running"}
    errors = [(each.error or {}).get("code") for each in map(partial(table.find, connection, "me"), predictions)]
    assert errors == ["fit_deleted", "fit_deleted", None]
    assert JobAttempt("running", 1).key in table.discarded(connection, 9)
    assert not transitions.hold(connection, "job")


def test_retention_waits_for_a_fits_predictions(connection, predictions):
    for unfinished in predictions[:2]:
        assert transitions.delete(connection, "me", "job", unless_needed=True) == []
        transitions.cancel(connection, "me", unfinished)
    assert transitions.delete(connection, "me", "job", unless_needed=True) == [FIRST]


def test_a_group_that_keeps_crashing_its_slot_fails_alone(connection, monkeypatch):
    monkeypatch.setattr(batches, "MAX_PORTIONS", 1)
    for _ in range(2):  # Each write may be repeated after a lost reply.
        assert batches.split(connection, "job", 1, Split("g", ["a", "b", "c"], 10))
    transitions.rescue(connection, None)
    while portion := claim(connection):
        attempt, labels = JobAttempt(portion.id, portion.attempt), transitions.assignment(connection, portion).labels
        if "b" in labels.values():
            transitions.interrupt(connection, attempt, Interruption.CRASHED)
            continue
        done = Instalment([GroupOutcome(position, GroupVerdict(converged=True), b"[]") for position in labels], 100)
        for _ in range(2):
            assert batches.advance(connection, "job", portion.id, portion.attempt, done)
        assert not batches.advance(connection, "job", portion.id, portion.attempt - 1, done)
    assert json.loads(job(connection).result)["groups"] == {"total": 3, "converged": 2, "failed": 1}
    assert "died 3 times" in batches.files(connection, "job")["b"]
    transitions.delete(connection, "me", "job")
    assert batches.files(connection, "job") == {}


def test_retention_spares_a_named_fit_and_deleting_it_removes_the_name(connection):
    transitions.succeed(connection, FIRST, Success(b"{}", True, 10))
    assert names.point(connection, "me", "best", "job")
    assert table.finished(connection, None)[0].is_spared
    assert not transitions.delete(connection, "me", "job", unless_needed=True)
    assert transitions.delete(connection, "me", "job")
    assert not names.every(connection, "me")
    assert not names.point(connection, "me", "best", "job")


def test_retention_by_age_spares_unfinished_and_recent_jobs(connection):
    assert table.finished(connection, None) == []
    transitions.cancel(connection, "me", "job")
    finished_at = job(connection).finished_at
    assert table.finished(connection, finished_at) == []
    assert table.finished(connection, finished_at + 1) == [("me", "job", 2, False, False)]
