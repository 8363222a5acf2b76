"""Users' tables: from an uploaded file to stored columns, and from those to a job's data.

    upload -> delimited (dialect, spellings) | typed -> table_file -> job_data

Only `formats` is loaded by the API process. The rest runs in its children, which have a memory limit.
"""
