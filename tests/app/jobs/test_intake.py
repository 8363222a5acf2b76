import psutil

from tests.app.harness import SMALL, eventually

CHECKER = "drawbridge.app.jobs.checker"


def test_a_job_is_not_blamed_for_checkers_that_were_killed(service):
    def checkers():
        warm = {record["pid"] for record in service.api.records("A child process is warm", program=CHECKER)}
        return [psutil.Process(pid) for pid in warm if psutil.pid_exists(pid)]

    eventually(lambda: len(checkers()) == 2)
    service.api.process.suspend()  # So that the request is there before the server can notice.
    for checker in checkers():
        checker.kill()
    service.api.process.resume()
    assert service.run(SMALL)["converged"]
    eventually(lambda: len(checkers()) == 2)
