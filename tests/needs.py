"""`@pytest.mark.needs("node")`: skip a test where a program is missing, unless this is CI, where it must fail."""

import os
import shutil

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): the test runs these programs, which must be on PATH")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if not shutil.which(program):
                lacking(program)


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
