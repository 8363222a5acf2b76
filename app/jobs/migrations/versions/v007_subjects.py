"""What the list of jobs shows and searches."""

import sqlalchemy as sa
from alembic import op

revision = "007"
down_revision = "006"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("subject", sa.JSON))
    op.add_column("jobs", sa.Column("search_text", sa.Text))
    op.add_column("jobs", sa.Column("fits_data", sa.Boolean))
    jobs, connection = (
        sa.table("jobs", sa.column("id"), sa.column("label", sa.JSON), sa.column("search_text")),
        op.get_bind(),
    )
    labels = connection.execute(sa.select(jobs.c.id, jobs.c.label))
    if texts := [{"job": job, "text": label.casefold().replace("\0", "")} for job, label in labels if label]:
        update = jobs.update().where(jobs.c.id == sa.bindparam("job")).values(search_text=sa.bindparam("text"))
        connection.execute(update, texts)
