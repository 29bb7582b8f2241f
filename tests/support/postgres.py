"""A real PostgreSQL server on loopback."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.processes import free_port


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        assert found, "these tests need PostgreSQL: apt-get install postgresql"
        self._program = found

    def control(self, *arguments):
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self.folder, user)
        command = [self._program, *arguments, "-s", "-D", f"{self.folder}/data"]
        subprocess.run(command, user=user, cwd="/", check=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self.control("start", "-w", "-l", f"{self.folder}/log", "-o", options)

    def stop(self):
        self.control("stop", "-m", "immediate")

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://playhead@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextlib.contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.control("initdb", "-o", "-U playhead -A trust -E UTF8 --no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
