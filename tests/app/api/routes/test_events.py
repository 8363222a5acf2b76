import json

from tests.app.harness import ENDLESS, SMALL


def events(service, job_id):
    with service.client.stream("GET", f"/v1/jobs/{job_id}/events") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield from (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def test_progress_grows_until_the_job_ends(service):
    job_id, fractions = service.submit(ENDLESS), []
    for event in events(service, job_id):
        if (event["status"], event["progress"]["phase"]) == ("running", "sampling"):
            fractions.append(event["progress"]["fraction"])
        if len(fractions) == 2:
            service.cancel(job_id)
    assert fractions[0] < fractions[1] < 1
    assert event["status"] == "cancelled"


def test_a_finished_job_has_one_event(service):
    job = service.run(SMALL)
    del job["result"]
    assert list(events(service, job["id"])) == [job]
