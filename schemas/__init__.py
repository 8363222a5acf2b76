"""The wire contract. A request is a `samplers.job.Job` and a result a `samplers.result.Result`; the rest is here."""
