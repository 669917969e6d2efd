"""Seeded faults in the real graph on mock hardware. Run it again to go on after a stop."""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mock_cell import PATIENCE, Operator, command, running

from gem_core.values import ActionChunk, Phase, Status, Task
from gem_ros import convert
from gem_sim_bridge.mishaps import JUMP

NODES = ("perception", "policy", "tracking", "control", "guard")
NO_TRACKS, NO_JOINTS = "no tracks", "no joint states"
SIGNS = {"control": "the controller fell silent", "guard": NO_JOINTS}
# Each fault, and the words by which the controller or the guard must name it.
FAULTS = {
    **{f"{how} {node}": SIGNS.get(node, NO_TRACKS) for how in ("kill", "freeze") for node in NODES},
    **{f"{how} {camera}": NO_TRACKS for how in ("silent", "nan") for camera in ("wrist", "external")},
    "late joints": NO_JOINTS,
    "stuck arm": "not following",
    "clock back": "jumped by -",
    "clock forward": "jumped by +",
    "network nan": "not finite",
    "network huge": "absurd",
    "second copy": "",
}
MOMENTS: dict[str, Callable[[Task], bool]] = {
    "wait": lambda task: task.phase == Phase.WAIT,
    "approach": lambda task: task.phase == Phase.APPROACH,
    "interact": lambda task: task.phase == Phase.INTERACT,
    "grasp": lambda task: task.phase == Phase.INTERACT and task.gripping and not task.placing,
    "deliver": lambda task: task.phase == Phase.DELIVER,
    "release": lambda task: task.phase == Phase.RELEASE,
    "retreat": lambda task: task.phase == Phase.RETREAT and task.holding,
    "insert": lambda task: task.phase == Phase.INTERACT and task.placing,
}
INSERTING = ["insert", "insert", "retreat"]  # A pick that goes well has no retreat to speak of.
GROUP = 10  # Seeds that share a graph, and so an arm and a skill.
ARMS = ("panda", "ur10e", "piper", "arx5")
RESPONSE = 0.15
LASTS = 1.5


def _inject(operator: Operator, fault: str) -> tuple[float, Callable[[], object]]:
    """Begin a fault. Gives the time, and what ends it."""
    how, what = fault.split()
    if how not in ("kill", "freeze", "network"):
        return operator.mishap(fault), lambda: operator.mishap("")
    with operator.time_stopped():
        return operator.now, _nonsense(operator, what) if how == "network" else _signal(operator, how, what)


def _signal(operator: Operator, how: str, node: str) -> Callable[[], object]:
    # Simulated time stands for a while, so a killed node would be back too soon if it could be started.
    os.kill(stopped := operator.graph.pid if how == "kill" else operator.pid(node), signal.SIGSTOP)
    if how == "kill":
        os.kill(operator.pid(node), signal.SIGKILL)
    return lambda: os.kill(stopped, signal.SIGCONT)


def _nonsense(operator: Operator, kind: str) -> Callable[[], object]:
    task, offsets = operator.task.value, np.full((20, 6), np.nan if kind == "nan" else 1e9)
    assert task
    chunk = ActionChunk(
        operator.now, task.target_id, task.attempt, np.zeros(3), offsets, np.ones(20), Status.DONE
    )
    timer = operator.node.create_timer(0.01, lambda: operator.actions.publish(convert.from_chunk(chunk)))
    return lambda: operator.node.destroy_timer(timer)


def _second_copy(operator: Operator, cell: str) -> list[str]:
    words = command("real", cell=cell, mock_hardware="true", namespace=operator.node.get_namespace())
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as second:
        try:
            operator.until(lambda: second.poll() is not None)
        finally:
            second.terminate()
        return ["the second copy was not turned away"] * ("node is running" not in second.communicate()[1])


def trial(operator: Operator, cell: str, fault: str, moment: str, delay: float) -> dict[str, object]:
    """One fault and the recovery from it. `wrong` lists all that was not as it must be."""
    operator.until(lambda: (task := operator.task.value) and task.armed and MOMENTS[moment](task))
    operator.wait(delay)
    faults, operator.problems, operator.lowest = operator.driver_faults, [], 1.0
    task, response, wrong, logged = operator.task.value, None, [], len(operator.log.read_text())
    assert task
    if fault == "second copy":
        wrong += _second_copy(operator, cell)
    else:
        began, end = _inject(operator, fault)
        try:
            operator.wait(LASTS)
        finally:
            end()
        named = [
            stamp for stamp, _, each in operator.problems if FAULTS[fault] and FAULTS[fault] in each.text
        ]
        response = round(math.remainder(named[0] - began, JUMP), 3) if named else None
        if fault != "stuck arm":  # That is no lost input, and it shows only when the arm is told to move.
            wrong += ["the cause is not in diagnostics"] * bool(FAULTS[fault] and not named)
            wrong += ["the response was late"] * bool(response and response > RESPONSE)
    operator.arm()
    known, after, deadline = len(operator.verdicts), list[bool](), time.monotonic() + PATIENCE
    while (
        time.monotonic() < deadline
    ):  # The object that was under way may be lost. The one after it must not be.
        operator.wait(0.5)
        if not ((now := operator.task.value) and now.armed and now.phase != Phase.FAULT):
            operator.arm()
            known = len(operator.verdicts)
        elif any(after := operator.verdicts[known:]) or len(after) > 1:
            break
    wrong += ["the next object was missed"] * (not any(after))
    # A trajectory that was on its way when the guard froze or the clock jumped is rightly turned down.
    excused = "ends in the past" if fault in ("freeze guard", "clock forward") else None
    wrong += [
        each for each in operator.driver_faults if each not in faults and not (excused and excused in each)
    ]
    wrong += ["the fingers met the belt"] * (operator.lowest < operator.cell.gripper.tip - 0.001)
    return {
        "cell": cell,
        "fault": fault,
        "phase": task.phase.name.lower(),
        "moment": moment,
        "response": response,
        "restarts": operator.log.read_text()[logged:].count("starting again"),
        "wrong": wrong,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--count", type=int, default=200)
    given = parser.parse_args()
    results = json.loads(given.json.read_text()) if given.json.exists() else []
    while len(results) < given.count:
        group = len(results) // GROUP
        cell, skill = ARMS[group % len(ARMS)], "insert" if group % 5 == 4 else "pick"
        moments = INSERTING if skill == "insert" else [name for name in MOMENTS if name not in INSERTING]
        world = {"feed": "episodes", "seed": 100 * group, "belt_speed": 0.2}
        with running("real", cell, "", mock_hardware="true", skill=skill, speed=1, **world) as operator:
            operator.arm()
            for seed in range(len(results), min((group + 1) * GROUP, given.count)):
                rng = np.random.default_rng(seed)
                fault, moment = list(FAULTS)[seed * 8 % len(FAULTS)], str(rng.choice(moments))
                delay = rng.uniform(0, {"insert": 0.8, "retreat": 0.05}.get(moment, 0.15))
                results.append({"seed": seed, **trial(operator, cell, fault, moment, delay)})
                given.json.write_text("[\n" + ",\n".join(map(json.dumps, results)) + "\n]\n")
                print(results[-1], flush=True)
                if results[-1]["wrong"]:
                    print(operator.log.read_text()[-3000:], operator.findings, file=sys.stderr)
                    break  # The next trial gets a new graph.
    print(f"{sum(not each['wrong'] for each in results)} of {len(results)} as they must be")


if __name__ == "__main__":
    main()
