"""`drawbridge worker`."""

from drawbridge.app.commands.options import DataDir, Workers


def worker(workers: Workers = None, data_dir: DataDir = None) -> None:
    """Add capacity to a cluster. Needs DRAWBRIDGE_DATABASE_URL and DRAWBRIDGE_STORAGE_URL."""
    from drawbridge.app.commands.daemon import run_daemon, work_for_cluster

    run_daemon(work_for_cluster, workers=workers, data_dir=data_dir)
