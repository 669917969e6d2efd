"""Plans transits with moveit_py. It has never been run: see docs/real-cell.md."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.values import Array


class MoveItPlanner:
    """A `router.Planner`. Obstacles come from MoveIt's planning scene."""

    def __init__(self, cell: Cell, namespace: str) -> None:
        assert cell.hardware and cell.hardware.moveit
        try:
            from moveit.planning import MoveItPy
            from moveit_configs_utils import MoveItConfigsBuilder
        except ImportError as error:
            raise GemError(f"hardware.moveit needs moveit_py and moveit_configs_utils ({error})") from error
        names, self._joints = cell.hardware.moveit, cell.driver_joints
        config = MoveItConfigsBuilder(names.robot, package_name=names.package).to_moveit_configs().to_dict()
        # moveit_py takes the pipelines' names under another key than move_group does.
        config["planning_pipelines"] = {"pipeline_names": ["ompl"]}
        config["plan_request_params"] = {
            "planning_pipeline": "ompl",
            "planning_attempts": 1,
            "planning_time": 1.0,
            "max_velocity_scaling_factor": 1.0,
            "max_acceleration_scaling_factor": 1.0,
        }
        self._moveit = MoveItPy(node_name="gem_moveit", name_space=namespace, config_dict=config)
        self._component = self._moveit.get_planning_component(names.group)
        self._thread = ThreadPoolExecutor(1)

    def __call__(self, start: Array, end: Array) -> Future[tuple[Array, Array]]:
        return self._thread.submit(self._plan, start, end)

    def _state(self, positions: Array) -> object:
        from moveit.core.robot_state import RobotState

        state = RobotState(self._moveit.get_robot_model())
        state.set_to_default_values()
        state.joint_positions = dict(zip(self._joints, positions.tolist(), strict=True))
        state.update()
        return state

    def _plan(self, start: Array, end: Array) -> tuple[Array, Array]:
        self._component.set_start_state(robot_state=self._state(start))
        self._component.set_goal_state(robot_state=self._state(end))
        if not (result := self._component.plan()):
            raise GemError(f"MoveIt found no way (error code {result.error_code.val})")
        path = result.trajectory.get_robot_trajectory_msg().joint_trajectory
        order = [path.joint_names.index(name) for name in self._joints]
        times = [point.time_from_start.sec + point.time_from_start.nanosec / 1e9 for point in path.points]
        return np.array(times), np.array([point.positions for point in path.points])[:, order]
