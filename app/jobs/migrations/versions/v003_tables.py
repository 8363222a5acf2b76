"""Users' tables, and the jobs that read them."""

import sqlalchemy as sa
from alembic import op

revision = "003"
down_revision = "002"


def upgrade() -> None:
    op.create_table(
        "stored_tables",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("used_at", sa.BigInteger, nullable=False),
        sa.Column("is_deleted", sa.Boolean, nullable=False),
        sa.Column("stored_bytes", sa.BigInteger, nullable=False),
        sa.Column("rows", sa.BigInteger, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("label", sa.JSON),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Index("tables_by_owner", "owner", "created_at", "id"),
        sa.Index("tables_by_idempotency_key", "owner", "idempotency_key", unique=True),
    )
    op.create_table(
        "table_uses",
        sa.Column("table_id", sa.Text, primary_key=True),
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Index("uses_by_job", "job_id"),
    )
