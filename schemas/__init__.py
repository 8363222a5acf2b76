"""The wire contract. The job and its result are in `samplers/job.py` and `samplers/result.py`; the rest is here."""
