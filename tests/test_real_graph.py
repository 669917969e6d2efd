"""The real graph on mock hardware. The long forms are faults.py and protocols.py in benchmarks/."""

import pytest

pytest.importorskip("control_msgs", reason="needs ROS 2 and the drivers' types; run `make setup`")
from faults import NODES, trial
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from mock_cell import running
from test_command_line import gem

from gem_core.values import Phase
from gem_ros import topics
from gem_ros.base import Latest
from gem_setup.view_node import CLOUD, MARKERS


@pytest.fixture(scope="module")
def operator():
    arguments = {"mock_hardware": "true", "view": "true", "feed": "episodes", "belt_speed": 0.2, "speed": 1}
    with running("real", "panda", "line", **arguments) as operator:
        nodes = *NODES, "view", "sim_bridge"
        operator.until(
            lambda: all(
                name in operator.findings and operator.findings[name][0].text == "active" for name in nodes
            )
        )
        yield operator


def change(operator, node, transition):
    request = ChangeState.Request(transition=Transition(label=transition))
    return operator.call(f"{node}/change_state", request, ChangeState).success


def test_it_stays_still_until_the_checks_pass_and_it_is_armed(operator, tmp_path):
    operator.until(lambda: operator.belt_stop.value and operator.height)
    assert change(operator, "tracking", "deactivate")
    operator.until(lambda: operator.findings["tracking"][0].text == "inactive")
    operator.mishap("nan external")
    operator.until(
        lambda: any("next to no readings" in each.text for each in operator.findings["perception"])
    )
    operator.until(lambda: "external: its depth has next to no readings" in operator.call("gem/arm").message)
    assert "the tracking node is not running, or not active" in operator.call("gem/arm").message
    assert change(operator, "tracking", "activate")
    operator.mishap("")
    assert (operator.task.value.armed, operator.lowest) == (
        False,
        pytest.approx(operator.cell.ready[2], abs=1e-3),
    )

    for _ in range(4):  # On a busy machine, discovery can take longer than the doctor listens.
        result = gem("doctor", "--namespace", "line", "--sim-time", cwd=tmp_path)
        if "nothing comes" not in result.stdout:
            break
    assert "ok      belt in external" in result.stdout, result.stdout + result.stderr
    operator.arm()
    operator.until(lambda: operator.belt_stop.value is False)
    assert not change(operator, "guard", "deactivate")


def test_the_view_listens_only_while_it_is_listened_to(operator):
    node = operator.node
    operator.arm()
    assert node.count_subscribers(topics.CLOUD.name) == 1
    clouds, markers = [], Latest(node, MARKERS, lambda message: {each.ns: each for each in message.markers})
    subscription = CLOUD.subscribe(node, clouds.append)
    operator.until(lambda: clouds and markers.value and markers.value["actions"].points)
    assert (clouds[-1].header.frame_id, markers.value["state"].text[:11]) == ("belt", "pick: armed")
    node.destroy_subscription(subscription)
    operator.until(lambda: node.count_subscribers(topics.CLOUD.name) == 1)


@pytest.mark.parametrize(("fault", "moment"), [("kill control", "grasp"), ("nan wrist", "interact")])
def test_a_fault_is_named_breaks_no_limit_and_is_recovered_from(operator, fault, moment):
    assert trial(operator, "panda", fault, moment, 0.0)["wrong"] == []


def test_a_stop_lifts_clear_stops_the_belt_and_disarms(operator):
    operator.until(lambda: operator.task.value.phase == Phase.INTERACT and operator.height < 0.1)
    assert operator.call("gem/stop").success
    operator.until(lambda: not operator.task.value.armed)
    assert operator.belt_stop.value
    assert operator.height > 0.22
    assert operator.driver_faults == []
