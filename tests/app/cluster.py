"""PostgreSQL and an S3 server on loopback, for the cluster's tests."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import obstore
import psycopg
from obstore.store import S3Store

from tests.app.harness import eventually
from tests.app.relay import Relay, free_port

BUCKET = "drawbridge"


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self._pg_ctl = debian[-1] if debian else shutil.which("pg_ctl")
        assert self._pg_ctl, "The cluster's tests need PostgreSQL's server programs: apt-get install postgresql"
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="drawbridge-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self.url = f"postgresql://drawbridge@127.0.0.1:{self.port}"
        self._control("initdb", "-o", "--username=drawbridge --auth=trust --no-sync --encoding=UTF8 --no-locale")

    def _control(self, *arguments, check=True):
        command = [self._pg_ctl, "--silent", "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=check)

    def start(self):
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self._folder}")

    def crash(self):
        self._control("stop", "--mode=immediate")

    @contextmanager
    def read_only(self):
        """As a primary is for a moment in a failover."""
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET default_transaction_read_only = on")
            connection.execute("SELECT pg_reload_conf()")
            try:
                yield
            finally:
                connection.execute("ALTER SYSTEM RESET default_transaction_read_only")
                connection.execute("SELECT pg_reload_conf()")
                eventually(lambda: connection.execute("SHOW transaction_read_only").fetchone() == ("off",))

    def query(self, url, statement):
        with psycopg.connect(url) as connection:
            return connection.execute(statement).fetchall()

    def dump(self, url):
        """The database as statements that need no psql."""
        command = [Path(self._pg_ctl).with_name("pg_dump"), "--inserts", "--no-owner", "--no-comments", url]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines(keepends=True)
        return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\", "SET ")))

    def remove(self):
        self._control("stop", "--mode=immediate", check=False)
        shutil.rmtree(self._folder)


class Cluster:
    def __enter__(self):
        self._numbers = itertools.count()
        port = free_port()
        self.s3 = Relay(port)
        # With all of these given, the S3 client asks no other address for anything.
        self.credentials = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.s3.port}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_REGION": "us-east-1",
        }
        with ExitStack() as stack:
            stack.enter_context(self.s3)
            command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
            environment = os.environ | self.credentials | {"AWS_EC2_METADATA_DISABLED": "true"}
            s3 = stack.enter_context(
                subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(s3.kill)
            self.postgres = Postgres()
            stack.callback(self.postgres.remove)
            self.postgres.start()
            eventually(lambda: _is_listening(port))
            httpx.put(f"http://127.0.0.1:{port}/{BUCKET}", trust_env=False, timeout=60).raise_for_status()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def new_deployment(self):
        """Settings for an empty database and an empty place in the bucket."""
        name = f"deployment{next(self._numbers)}"
        with psycopg.connect(f"{self.postgres.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        urls = {"database_url": f"{self.postgres.url}/{name}", "storage_url": f"s3://{BUCKET}/{name}"}
        return urls | {"stalled_seconds": 3}

    def list_files(self, storage_url):
        return [entry["path"] for entry in obstore.list(self.store(storage_url)).collect()]

    def store(self, storage_url):
        config = {name.lower(): value for name, value in self.credentials.items()}
        return S3Store.from_url(storage_url, config=config, client_options={"allow_http": True})
