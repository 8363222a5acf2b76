"""Alembic's entry point. `drawbridge.app.jobs.database.migrate` hands it a connection in an open transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="drawbridge_version")
context.run_migrations()
