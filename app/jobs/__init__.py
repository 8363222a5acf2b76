"""The job system.

    routes -> service -> table <- queue <- runner -> supervisor -> attempt (in a slot) -> draws_file -> storage

The table is the truth, and is also the queue. A runner claims jobs from it in the same way in both modes; `cluster`
adds only the news of other processes and the rescue of their jobs.

What clients can do    service, fit_service, table_service, overview, admission, shares
The database           database, postgres, migrations/, table (reads), transitions (writes), queue, names, stored_tables
Running jobs           runner, supervisor, cluster, changes, batches/, callbacks, webhooks
Child processes        checker, attempt, scorer: their programs. intake, messages: how they are asked
What children share    parsing, conversion, predictions, summaries, failures
Files                  storage, draws_file, checksums, reserve, retention, housekeeping
Beneath them all       backend
"""
