"""With --cluster, every test that uses a server runs it on PostgreSQL and S3, with a separate worker."""

from contextlib import ExitStack

import pytest

from tests.app.harness import Service

ALICE, ALICE_AGAIN, BOB = "alice-key-0123456789", "alice-new-key-0123456789", "bob-key-0123456789"
MONITOR = "monitor-key-0123456789"


@pytest.fixture(scope="session")
def cluster(request):
    if not request.config.getoption("--cluster"):
        yield None
        return
    from tests.app.cluster import Cluster

    with Cluster() as running:
        yield running


@pytest.fixture
def embedded_only(request):
    if request.config.getoption("--cluster"):
        pytest.skip("is about the embedded mode")


@pytest.fixture(scope="session")
def service(tmp_path_factory, cluster):
    """No keys and default limits. A test leaves no job running on it."""
    with Service(tmp_path_factory.mktemp("service"), cluster, express_seconds=1) as running:
        yield running.start()


@pytest.fixture(scope="session")
def strict(tmp_path_factory, cluster):
    """Keys, tight limits and two workers. Its client is Alice."""
    settings = {
        "api_keys": f"alice:{ALICE}, alice:{ALICE_AGAIN},{BOB}",
        "metrics_keys": MONITOR,
        "root_path": "mcmc/",
        "workers": 2,
        "max_body_mb": 2,
        "max_table_mb": 3,
        "max_output_mb": 20,
        "max_inline_values": 3000,
        "max_memory_mb": 600,
        "max_queued": 3,
        "max_run_seconds": 2,
    }
    with Service(tmp_path_factory.mktemp("strict"), cluster, **settings) as running:
        running.client.headers["Authorization"] = f"Bearer {ALICE}"
        yield running.start()


@pytest.fixture
def new_service(tmp_path, cluster):
    """Makes a service of the test's own, not yet started."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Service(tmp_path, cluster, **settings))
