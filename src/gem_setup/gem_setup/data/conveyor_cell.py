"""Builds the cell that `gem isaac` wrote beside this file, and runs it. For Isaac Sim 6.0's python.sh.

It was written from Isaac Sim's source and has never been run.
"""

import argparse
import json
import math
import random
from pathlib import Path
from typing import Any

from isaacsim import SimulationApp

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--belt-speed", type=float, default=0.1, help="Metres a second.")
parser.add_argument("--spacing", type=float, default=6.0, help="Seconds between objects.")
parser.add_argument("--namespace", default="")
parser.add_argument("--headless", action="store_true")
given = parser.parse_args()
app = SimulationApp({"headless": given.headless})

# These exist only once the app does.
import isaacsim.core.experimental.utils.app as app_utils  # noqa: E402

for extension in ("omni.scene.optimizer.core", "isaacsim.robot.schema", "isaacsim.ros2.bridge"):
    app_utils.enable_extension(extension)
app.update()

import isaacsim.core.experimental.utils.stage as stage_utils  # noqa: E402
import omni.graph.core as og  # noqa: E402
import omni.timeline  # noqa: E402
import omni.usd  # noqa: E402
import usdrt.Sdf  # noqa: E402
from isaacsim.asset.importer.urdf.impl import URDFImporter, URDFImporterConfig  # noqa: E402
from isaacsim.core.experimental.prims import RigidPrim  # noqa: E402
from isaacsim.core.simulation_manager import SimulationManager  # noqa: E402
from pxr import Gf, PhysxSchema, Usd, UsdGeom, UsdLux, UsdPhysics, UsdShade  # noqa: E402

HERE = Path(__file__).resolve().parent
CELL = json.loads((HERE / "cell.json").read_text())
STAGE = omni.usd.get_context().get_stage()
ROBOT = "/World/robot"
OBJECTS = 8
FLOOR = -0.25
STIFFNESS, SERVO_LAG, SQUEEZE = 250, 0.0165, 0.004  # As in the MuJoCo cell.


def box(path: str, size: tuple[float, ...], at: tuple[float, ...], color: tuple[float, ...]) -> Any:
    """A solid box."""
    cube = UsdGeom.Cube.Define(STAGE, path)
    cube.CreateSizeAttr(1.0)
    cube.CreateDisplayColorAttr([Gf.Vec3f(*color)])
    cube.AddTranslateOp().Set(Gf.Vec3d(*at))
    cube.AddScaleOp().Set(Gf.Vec3f(*size))
    UsdPhysics.CollisionAPI.Apply(cube.GetPrim())
    return cube.GetPrim()


def add_robot() -> dict[str, Any]:
    """The robot's links and joints by name, with drives that hold it at home."""
    config = URDFImporterConfig()
    config.urdf_path, config.usd_path = str(HERE / "robot.urdf"), str(HERE / "usd")
    config.fix_base, config.merge_fixed_joints, config.allow_self_collision = True, False, False
    stage_utils.add_reference_to_stage(URDFImporter(config).import_urdf(), ROBOT)
    parts = {}
    for prim in Usd.PrimRange(STAGE.GetPrimAtPath(ROBOT)):
        if prim.HasAPI(UsdPhysics.RigidBodyAPI):
            PhysxSchema.PhysxRigidBodyAPI.Apply(prim).CreateDisableGravityAttr(True)
        if prim.HasAPI(UsdPhysics.RigidBodyAPI) or prim.IsA(UsdPhysics.Joint):
            parts[prim.GetName()] = prim
        if prim.HasAPI(UsdPhysics.ArticulationRootAPI):
            parts[ROBOT] = prim
    # USD gives angles in degrees.
    for group, kind, unit, stiffness in (
        ("joints", "angular", math.degrees(1), STIFFNESS),
        ("fingers", "linear", 1.0, 1 / SQUEEZE),
    ):
        for name, joint in CELL[group].items():
            drive = UsdPhysics.DriveAPI.Apply(parts[name], kind)
            drive.CreateTypeAttr("force")
            drive.CreateMaxForceAttr(joint["effort"])
            drive.CreateStiffnessAttr(stiffness * joint["effort"] / unit)
            drive.CreateDampingAttr(SERVO_LAG * stiffness * joint["effort"] / unit)
            drive.CreateTargetPositionAttr(unit * joint["home"])
            PhysxSchema.JointStateAPI.Apply(parts[name], kind).CreatePositionAttr(unit * joint["home"])
    return parts


def add_belt() -> list[Any]:
    """The belt, the floor and the light. Gives the objects, which wait on the floor."""
    start, end, width = (CELL["belt"][key] for key in ("start", "end", "width"))
    belt = box("/World/belt", (end - start, width, 0.08), ((start + end) / 2, 0, -0.04), (0.2, 0.2, 0.22))
    UsdPhysics.RigidBodyAPI.Apply(belt).CreateKinematicEnabledAttr(True)
    surface = PhysxSchema.PhysxSurfaceVelocityAPI.Apply(belt)
    surface.CreateSurfaceVelocityLocalSpaceAttr(False)
    surface.CreateSurfaceVelocityAttr(Gf.Vec3f(given.belt_speed, 0, 0))
    box("/World/floor", (10, 10, 0.1), (0, 0, FLOOR - 0.05), (0.6, 0.6, 0.65))
    UsdLux.DomeLight.Define(STAGE, "/World/light").CreateIntensityAttr(1000)

    material = UsdShade.Material.Define(STAGE, "/World/rubber")
    friction = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    friction.CreateStaticFrictionAttr(0.9)
    friction.CreateDynamicFrictionAttr(0.9)
    UsdShade.MaterialBindingAPI.Apply(STAGE.GetPrimAtPath("/World")).Bind(material, materialPurpose="physics")
    paths = [f"/World/item{number}" for number in range(OBJECTS)]
    for number, path in enumerate(paths):
        size = random.uniform(0.04, 0.12), random.uniform(0.025, 0.055), random.uniform(0.02, 0.06)
        item = box(path, size, (0.2 * number, 3, FLOOR + 0.05), tuple(random.random() for _ in range(3)))
        UsdPhysics.RigidBodyAPI.Apply(item)
        UsdPhysics.MassAPI.Apply(item).CreateMassAttr(0.1)
    return [RigidPrim(path) for path in paths]


def add_camera(name: str, camera: dict[str, Any], parts: dict[str, Any]) -> str:
    """Gives the camera's path."""
    path = f"{parts[camera['link']].GetPath() if camera['link'] else '/World'}/{name}_camera"
    prim, (width, height) = UsdGeom.Camera.Define(STAGE, path), camera["size"]
    prim.AddTransformOp().Set(Gf.Matrix4d(camera["pose"]).GetTranspose())
    prim.CreateHorizontalApertureAttr(20.0)
    prim.CreateVerticalApertureAttr(20.0 * height / width)
    prim.CreateFocalLengthAttr(10.0 / math.tan(math.radians(camera["degrees_across"]) / 2))
    prim.CreateClippingRangeAttr(Gf.Vec2f(0.05, 10))
    return path


def add_topics(parts: dict[str, Any]) -> None:
    """The clock, the joints and the cameras, on every frame."""
    nodes, links, values = [("tick", "omni.graph.action.OnPlaybackTick")], [], []

    def node(name: str, kind: str, after: str | None = "tick.outputs:tick", **inputs: object) -> None:
        nodes.append((name, f"isaacsim.{kind}"))
        inputs |= {"execIn": after} if after else {}
        inputs |= {"nodeNamespace": given.namespace} if "topicName" in inputs else {}
        for key, value in inputs.items():
            if isinstance(value, str) and ".outputs:" in value:
                links.append((value, f"{name}.inputs:{key}"))
            else:
                values.append((f"{name}.inputs:{key}", value))

    robot, now = [usdrt.Sdf.Path(str(parts[ROBOT].GetPath()))], "time.outputs:simulationTime"
    node("time", "core.nodes.IsaacReadSimulationTime", None)
    node("clock", "ros2.bridge.ROS2PublishClock", timeStamp=now)
    node(
        "states",
        "ros2.bridge.ROS2PublishJointState",
        timeStamp=now,
        targetPrim=robot,
        topicName=CELL["topics"]["states"],
    )
    node("commands", "ros2.bridge.ROS2SubscribeJointState", topicName=CELL["topics"]["commands"], queueSize=1)
    wanted = {key: f"commands.outputs:{key}" for key in ("jointNames", "positionCommand")}
    node("drive", "core.nodes.IsaacArticulationController", targetPrim=robot, **wanted)
    for name, camera in CELL["cameras"].items():
        prim, (width, height) = [usdrt.Sdf.Path(add_camera(name, camera, parts))], camera["size"]
        node(
            f"{name}_product",
            "core.nodes.IsaacCreateRenderProduct",
            cameraPrim=prim,
            width=width,
            height=height,
        )
        for kind, topic in camera["topics"].items():
            inputs = {"renderProductPath": f"{name}_product.outputs:renderProductPath", "topicName": topic}
            inputs |= {} if kind == "info" else {"type": kind}
            helper = "ROS2CameraInfoHelper" if kind == "info" else "ROS2CameraHelper"
            node(f"{name}_{kind}", f"ros2.bridge.{helper}", f"{name}_product.outputs:execOut", **inputs)
    keys = og.Controller.Keys
    graph = {keys.CREATE_NODES: nodes, keys.CONNECT: links, keys.SET_VALUES: values}
    og.Controller.edit({"graph_path": "/World/topics", "evaluator_name": "execution"}, graph)


stage_utils.set_stage_units(meters_per_unit=1.0)
UsdGeom.Xform.Define(STAGE, "/World")
add_topics(add_robot())
items, sent = add_belt(), 0
SimulationManager.setup_simulation(dt=1 / 240, device="cpu")
app_utils.play()
while app.is_running():
    app.update()
    if (
        app_utils.is_playing()
        and int(omni.timeline.get_timeline_interface().get_current_time() / given.spacing) != sent
    ):
        sent = int(omni.timeline.get_timeline_interface().get_current_time() / given.spacing)
        x = CELL["belt"]["start"] + 0.15 if given.belt_speed >= 0 else CELL["belt"]["end"] - 0.15
        place, half_yaw = (
            (x, random.uniform(-0.3, 0.3) * CELL["belt"]["width"], 0.035),
            random.uniform(0, math.pi),
        )
        items[sent % OBJECTS].set_world_poses([place], [(math.cos(half_yaw), 0, 0, math.sin(half_yaw))])
        items[sent % OBJECTS].set_velocities([(given.belt_speed, 0, 0)], [(0, 0, 0)])
app.close()
