import json
import os
import signal
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from teamsmith.cli import main

pytest_plugins = ["browsing"]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capfd):
    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "Traceback" not in err
        document = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=ended.value.code, out=out, err=err, json=document)

    return call


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("TEAMSMITH_NO_SKIPS") and not item.get_closest_marker("unpackaged"):
        report.outcome = "failed"
    return report
