"""The job system.

    routes -> service -> table <- supervisor -> attempt (in a slot) -> draws_file -> storage
                 |                    ^
                 +----- runner -------+         the runner is `local` or `cluster`

The table is the truth. A runner only carries tickets, each of which says "this job may be worth a try".
"""
