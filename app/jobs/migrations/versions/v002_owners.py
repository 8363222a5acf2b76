"""The jobs table becomes the queue, with turns for each owner."""

import sqlalchemy as sa
from alembic import op

revision = "002"
down_revision = "001"

ANNOUNCE_NEW_JOBS = """
CREATE OR REPLACE FUNCTION drawbridge_announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('drawbridge_jobs', CASE TG_OP WHEN 'INSERT' THEN NEW.id ELSE OLD.id END);
    RETURN NULL;
END $$;
CREATE TRIGGER announce_new AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION drawbridge_announce();
"""
# A database of revision 001 may hold Procrastinate's queue. It has only the ids of jobs, which the jobs table has too.
DROP_SEPARATE_QUEUE = """
DROP TABLE IF EXISTS procrastinate_events, procrastinate_periodic_defers, procrastinate_jobs, procrastinate_workers
    CASCADE;
DO $$
DECLARE routine regprocedure;
BEGIN
    FOR routine IN SELECT oid FROM pg_proc
        WHERE starts_with(proname, 'procrastinate_') AND pronamespace = current_schema()::regnamespace
    LOOP
        EXECUTE 'DROP FUNCTION ' || routine;
    END LOOP;
END $$;
DROP TYPE IF EXISTS procrastinate_job_to_defer_v1, procrastinate_job_status, procrastinate_job_event_type CASCADE;
"""


def upgrade() -> None:
    # Dropping a column would make SQLite copy every result. An old ticket's number reads as a heartbeat long ago.
    op.execute("ALTER TABLE jobs RENAME COLUMN ticket TO heartbeat_at")
    op.add_column("jobs", sa.Column("express", sa.Boolean))
    op.add_column("jobs", sa.Column("output_bytes", sa.BigInteger))
    op.create_index("jobs_by_cost", "jobs", ["status", "owner", "cost", "created_at"])
    op.create_table(
        "owners",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("regular_turn", sa.BigInteger, nullable=False),
        sa.Column("express_turn", sa.BigInteger, nullable=False),
    )
    op.execute("INSERT INTO owners SELECT DISTINCT owner, 0, 0 FROM jobs")
    op.create_table(
        "processes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("heartbeat_at", sa.BigInteger, nullable=False),
        sa.Column("runs_jobs", sa.Boolean, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        for script in (ANNOUNCE_NEW_JOBS, DROP_SEPARATE_QUEUE):
            op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
