"""Why a job failed, in words for its owner."""

import errno

from drawbridge.app.errors import DamagedDraws, DamagedTable, DrawsMissing, StorageError
from drawbridge.app.jobs.messages import Failure
from drawbridge.app.logs import describe_exception
from drawbridge.app.memory import MB
from drawbridge.app.settings import Settings
from drawbridge.samplers.errors import DrawbridgeError, InvalidJob


def over_budget(settings: Settings, size: int) -> Failure | None:
    if not (limit := settings.max_job_mb) or size <= limit * MB:
        return None
    sizes = f"takes {size / MB:,.1f} MB, and this server keeps at most {limit:g} MB of your jobs"
    advice = "Ask for fewer draws, or keep fewer variables."
    return Failure("over_budget", f"With its data and summary the job {sizes}. {advice}")


def explain(settings: Settings, error: Exception) -> Failure:
    match error:
        case DamagedTable():
            return Failure("draws_damaged", str(error), describe_exception(error))
        case DamagedDraws():
            return Failure("draws_damaged", f"The fit cannot be read. {error}", describe_exception(error))
        case DrawsMissing():
            return Failure("fit_deleted", "The fit's draws are no longer in the server's storage.")
        case InvalidJob():
            return Failure("invalid_job", " ".join(each.detail for each in error.problems))
        case DrawbridgeError():
            return Failure("sampling_failed", str(error))
        case MemoryError():
            limit = f"{settings.max_memory_mb} MB, this server's limit for a worker"
            return Failure("out_of_memory", f"The job needs more memory than {limit}.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            advice = "Delete old jobs, or ask for fewer draws, and submit it again."
            return Failure("disk_full", f"The server's disk filled up while the draws were written. {advice}")
        case OSError() | StorageError():
            return Failure(
                "storage_failed", "The server could not reach its storage for draws.", describe_exception(error)
            )
        case _:
            return Failure.internal(error)
