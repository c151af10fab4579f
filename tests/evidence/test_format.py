"""Runs in format 1, byte for byte as users have committed them. Every release must read them: never edit."""

import json

import msgspec
import pytest

from tests.evidence.checks import check, evidence

SOURCES = {
    "record/CLAIM-001.md": b"---\ntitle: Averaging shrinks the error\nstatus: Active\n---\n",
    "record/checks.d/CHECK-001.md": b"""---
title: By a script
status: Active
tests: [CLAIM-001]
scope: analogue
script: averaging.py
params: {n: 400, rate: 1e-3, name: '7', flags: [true, null]}
seeds: [0, 1]
inputs: [data]
expect: [error < 0.2]
controls:
  one sample: {params: {n: 1}, breaks: error}
---
""",
    "record/checks.d/averaging.py": (
        b'import helper\n\n\ndef run(trial):\n    return {"error": helper.SCALE / trial.params["n"]}\n'
    ),
    "helper.py": b"SCALE = 1\n",
    "record/checks.d/data/table.csv": b"a,b\r\n1,2\r\n",
    "record/checks.d/data/weights.bin": b"\0\r\n",
    "record/checks.d/CHECK-002.md": b"""---
title: By a command
status: Active
tests: [CLAIM-001]
scope: reported
command: [sh, copy.sh, ../../published.json]
expect: [error < 1]
---
""",
    "record/checks.d/copy.sh": b'cp "$1" "$KBTOOL_OUT/metrics.json"\n',
    "published.json": b'{"error": 0.5}\n',
}

RUNS = {
    "CHECK-001": b"""{
 "format": 1,
 "check": "CHECK-001",
 "verdict": "pass",
 "finished": "2027-01-04T09:00:00.250000Z",
 "seconds": 0.75,
 "device": "cpu",
 "device_name": "A processor",
 "versions": {"kbtool": "0.1.0", "python": "3.11.7", "system": "Linux x86_64"},
 "commit": "0123456789abcdef0123456789abcdef01234567",
 "expect": ["error < 0.2"],
 "claims": {"CLAIM-001": "Averaging shrinks the error"},
 "trials": [
  {"seed": 0, "device": "cpu", "seconds": 0.25, "metrics": {"error": 0.0025},
   "output": "seed-0.txt", "files": ["seed-0/error.svg"]},
  {"seed": 1, "device": "cpu", "seconds": 0.25, "metrics": {"error": 0.0025}},
  {"seed": 0, "device": "cpu", "seconds": 0.25, "control": "one sample",
   "metrics": {"error": 1.0, "spread": null}}
 ],
 "fingerprint": {
  "script": "b2666308c10ab5e8b73150c9a99ef49d121ff8a6f91a02cc13dd4fdcc4eecedc",
  "command": [],
  "params": {"n": 400, "rate": 0.001, "name": "7", "flags": [true, null]},
  "seeds": [0, 1],
  "controls": [{"name": "one sample", "params": {"n": 1}, "breaks": "error"}],
  "files": {
   "data/table.csv": "492d5ea496056f1a6a6592241032fab764c321596317930b4fa0e1e8bc3b7470",
   "data/weights.bin": "5016d27e02b85de4602313289699acbf145b3b1e47d8f94320cce8ded4a6ceef"
  },
  "modules": [
   {"name": "helper", "base": "root", "path": "helper.py",
    "sha256": "10b2fca2fc3a01ea94a4990402a2a7fe5c57b4cabf070633af3f232a24845434"}
  ],
  "absent": ["helper.py", "helper/__init__.py", "root:helper/__init__.py"]
 },
 "changed_while_running": []
}
""",
    "CHECK-002": b"""{
 "format": 1,
 "check": "CHECK-002",
 "verdict": "fail",
 "finished": "2027-01-04T09:00:01Z",
 "seconds": 0.5,
 "device": "cuda",
 "device_name": "A card",
 "versions": {"kbtool": "0.1.0"},
 "commit": "",
 "expect": ["error < 0.1"],
 "claims": {"CLAIM-001": "Averaging shrinks the error"},
 "trials": [{"seed": 0, "device": "cuda:0", "seconds": 0.5, "metrics": {"error": 0.5}}],
 "fingerprint": {
  "script": "",
  "command": ["sh", "copy.sh", "root:published.json"],
  "params": {},
  "seeds": [0],
  "controls": [],
  "files": {
   "copy.sh": "28bbc54e60c439db4ec7694ae11ca0b6637aaf53b4dd6ca9dc5d90a51e97da35",
   "root:published.json": "2fc389ac670090adad0ddcd7f6939c83208e2731f12330f46369eee9e44bfe47"
  },
  "modules": [],
  "absent": []
 },
 "changed_while_running": []
}
""",
}


@pytest.fixture(autouse=True)
def _stored(folder):
    for path, content in SOURCES.items():
        folder.write(path, content)
    for code, content in RUNS.items():
        folder.write(f"record/runs/{code}/20270104T090000Z-0a1b2c3d.json", content)


@pytest.mark.parametrize("code", RUNS)
def test_a_run_in_format_1_is_read_whole_and_is_current(folder, code):
    (report,) = check(folder, code).history
    assert json.loads(msgspec.json.encode(report.run)) == json.loads(RUNS[code])
    assert (report.changes, report.verdict) == ((), "pass")
    assert (evidence(folder), folder.findings()) == ("pass", [])


@pytest.mark.parametrize("code", RUNS)
def test_a_new_run_of_the_same_sources_has_the_stored_fingerprint(folder, code):
    folder.run("run", code, "--device", "cpu")
    first, second = (report.run.fingerprint for report in check(folder, code).history)
    assert first == second
