"""Batches, their portions and their groups."""

import sqlalchemy as sa
from alembic import op

revision = "004"
down_revision = "003"

_IS_PORTION = sa.text("batch_id IS NOT NULL")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("group_count", sa.Integer))
    op.add_column("jobs", sa.Column("group_column", sa.JSON))
    op.add_column("jobs", sa.Column("batch_id", sa.Text))
    op.add_column("jobs", sa.Column("next_group", sa.Integer))
    op.add_column("jobs", sa.Column("end_group", sa.Integer))
    op.create_index("jobs_by_batch", "jobs", ["batch_id"], sqlite_where=_IS_PORTION, postgresql_where=_IS_PORTION)
    op.create_table(
        "batch_groups",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("label", sa.LargeBinary, nullable=False),
        sa.Column("file", sa.Text),
        sa.Column("verdict", sa.JSON),
        sa.Column("summary", sa.LargeBinary),
        sa.Index("groups_by_label", "job_id", "label"),
    )
