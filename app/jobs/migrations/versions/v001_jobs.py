"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "001"
down_revision = None

ANNOUNCE_CHANGES = """
CREATE FUNCTION drawbridge_announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('drawbridge_jobs', OLD.id);
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER UPDATE OF status OR DELETE ON jobs FOR EACH ROW EXECUTE FUNCTION drawbridge_announce();
"""


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("finished_at", sa.BigInteger),
        sa.Column("fit_id", sa.Text),
        sa.Column("request_bytes", sa.BigInteger, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("label", sa.JSON),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("cost", sa.BigInteger),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("ticket", sa.BigInteger),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("losses", sa.Integer, nullable=False),
        sa.Column("phase", sa.Text),
        sa.Column("fraction", sa.Double),
        sa.Column("converged", sa.Boolean),
        sa.Column("loo", sa.JSON),
        sa.Column("stored_bytes", sa.BigInteger, nullable=False),
        sa.Column("error", sa.JSON),
        sa.Column("result", sa.LargeBinary),
    )
    op.create_index("jobs_by_owner", "jobs", ["owner", "created_at", "id"])
    op.create_index("jobs_by_status", "jobs", ["status", "owner", "created_at", "id"])
    op.create_index("jobs_by_idempotency_key", "jobs", ["owner", "idempotency_key"], unique=True)
    op.create_table(
        "request_parts",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "discarded_files",
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("discarded_at", sa.BigInteger, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.get_bind().exec_driver_sql(ANNOUNCE_CHANGES, execution_options={"no_parameters": True})
