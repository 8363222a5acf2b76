import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import CannotStart
from app.jobs import table, transitions
from app.jobs.database import migrate
from app.jobs.messages import Failure, Success
from app.jobs.transitions import Attempt, Interruption

FIRST, SECOND = Attempt("job", 1), Attempt("job", 2)


class Offers(list):
    def __call__(self, connection, job):
        self.append(job.id)


@pytest.fixture
def connection():
    """With one job in its first attempt, under ticket 7."""
    engine = sa.create_engine("sqlite://")
    with engine.begin() as opened:
        migrate(opened)
        transitions.insert(opened, Offers(), [b"{", b"}"], id="job", owner="me", seed=1, cost=1)
        assert transitions.claim(opened, "job", express=False, ticket=7)[1] == [b"{", b"}"]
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


def test_a_stale_attempt_changes_nothing(connection):
    transitions.rescue(connection, Offers(), "job", ticket=7)
    transitions.claim(connection, "job", express=False, ticket=8)
    before, offers = job(connection), Offers()
    assert not transitions.report(connection, FIRST, "sampling", 0.5)
    assert not transitions.succeed(connection, FIRST, Success(b"{}", True, 1))
    transitions.fail(connection, FIRST, Failure("a", "b"))
    transitions.interrupt(connection, offers, FIRST, Interruption.CRASHED)
    transitions.rescue(connection, offers, "job", ticket=7)
    assert (job(connection), offers, table.discarded(connection, 9)) == (before, [], [FIRST.key])


def test_writes_may_be_repeated_after_a_lost_reply(connection):
    assert transitions.claim(connection, "job", express=False, ticket=8) is None
    assert transitions.claim(connection, "job", express=False, ticket=7)[0].attempt == 2
    assert transitions.succeed(connection, SECOND, Success(b"{}", True, 10))
    assert transitions.succeed(connection, SECOND, Success(b"{}", True, 10))
    assert job(connection).stored_bytes == 14


def test_a_cancelled_job_cannot_succeed(connection):
    transitions.cancel(connection, "me", "job")
    assert not transitions.succeed(connection, FIRST, Success(b"{}", True, 1))
    assert table.discarded(connection, 9) == [FIRST.key]


def test_the_express_lane_tries_a_job_once(connection):
    transitions.interrupt(connection, Offers(), FIRST, Interruption.OUTRAN_EXPRESS)
    assert transitions.claim(connection, "job", express=True, ticket=None) is None
    assert transitions.claim(connection, "job", express=False, ticket=None)


def test_a_job_that_keeps_taking_its_server_down_fails(connection):
    offers = Offers()
    while job(connection).status == "running":
        transitions.rescue(connection, offers, "job", ticket=7)
        transitions.claim(connection, "job", express=False, ticket=7)
    assert (len(offers), job(connection).error["code"]) == (transitions.MAX_LOSSES - 1, "worker_crashed")


def test_retention_by_age_spares_unfinished_and_recent_jobs(connection):
    assert table.expired(connection, table.now(), 0) == []
    transitions.cancel(connection, "me", "job")
    finished_at = job(connection).finished_at
    assert table.expired(connection, finished_at, None) == []
    assert table.expired(connection, finished_at + 1, None) == [("me", "job")]
