"""The GPU script's logic, rehearsed on the CPU."""

import pytest

from benchmarks import gpu


def run(verdict: str, **metrics: float) -> gpu.Run:
    trials = [{"seed": 0, "control": None, "metrics": metrics}]
    return {"check": "CHECK-001", "expected": "pass", "verdict": verdict, "seconds": 1.0, "trials": trials}


def test_a_rehearsal_compares_a_passing_and_a_failing_check_and_agrees_with_diffusers(
    capsys: pytest.CaptureFixture[str],
) -> None:
    assert gpu.main(["CHECK-008", "CHECK-018", "--device", "cpu", "--samples", "2", "--repeats", "1"]) == 0
    printed = capsys.readouterr().out
    assert "| CHECK-008 | fail | fail, " in printed and "| CHECK-018 | pass | pass, " in printed
    assert "| any module | 2 |" in printed and "| FreeNetwork | 2 |" in printed


def test_the_widest_gap_is_named_and_rounding_is_not_one() -> None:
    on_cpu, on_device = run("pass", residual=1e-16, a=1.0, b=2.0), run("pass", residual=9e-16, a=1.1, b=4.0)
    (row,) = gpu.compare([on_cpu], [on_device])
    assert (row.agrees, row.metric, row.gap) == (True, "b", 0.5)


@pytest.mark.parametrize("verdicts", [("pass", "error"), ("fail", "pass"), ("fail", "fail")])
def test_an_unexpected_verdict_on_either_device_is_a_disagreement(verdicts: tuple[str, str]) -> None:
    (row,) = gpu.compare([run(verdicts[0], a=1.0)], [run(verdicts[1])])
    assert not row.agrees


@pytest.mark.parametrize("order", [1, -1])
def test_a_trial_that_crashed_on_either_device_is_reported_as_a_disagreement(order: int) -> None:
    crashed = run("error")
    crashed["trials"][0]["metrics"] = None
    (row,) = gpu.compare(*[[run("pass", a=1.0)], [crashed]][::order])
    assert (row.agrees, row.metric) == (False, "")
