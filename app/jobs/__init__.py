"""The job system.

    routes -> service -> table <- queue <- runner -> supervisor -> attempt (in a slot) -> draws_file -> storage

The table is the truth, and is also the queue. A runner claims jobs from it in the same way in both modes; `cluster`
adds only the news of other processes and the rescue of their jobs.
"""
