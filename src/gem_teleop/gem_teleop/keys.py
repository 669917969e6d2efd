"""The keyboard as a gamepad. A terminal does not report a key's release, so each press is a short push."""

import os
import select
import sys
import termios
import time
import tty

import rclpy
from sensor_msgs.msg import Joy

from gem_core.errors import GemError
from gem_ros.stamps import header
from gem_teleop import devices
from gem_teleop.node import JOY

HELP = (
    "w s a d: move   r f: up, down   q e: turn   space: fingers   1 2 3: start, keep, discard   Ctrl-C: end"
)
STICKS = {"ws": devices.LEFT_Y, "ad": devices.LEFT_X, "rf": devices.RIGHT_Y, "qe": devices.RIGHT_X}
RECORDING = {"1": "start", "2": "keep", "3": "discard"}
PERIOD, PUSH, DEPTH = 0.02, 0.1, 0.6


def as_joy(pressed: set[str], closed: bool) -> Joy:
    """The gamepad that these keys stand for."""
    message = Joy(header=header(time.time(), ""), axes=[0.0] * 6, buttons=[0] * (devices.CLUTCH + 1))
    for keys, axis in STICKS.items():
        message.axes[axis] = DEPTH * ((keys[0] in pressed) - (keys[1] in pressed))
    for key, name in RECORDING.items():
        message.buttons[devices.BUTTONS[name]] = int(key in pressed)
    message.axes[devices.TRIGGER], message.buttons[devices.CLUTCH] = -float(closed), 1
    return message


def run(namespace: str) -> None:
    """Publish until interrupted, or until the terminal goes."""
    if not sys.stdin.isatty():
        raise GemError("the keys are read from a terminal, and this is none")
    rclpy.init()
    publisher = JOY.publisher(rclpy.create_node("keys", namespace=namespace))
    settings, struck, closed = termios.tcgetattr(0), dict[str, float](), False
    try:
        tty.setcbreak(0)
        print(HELP, flush=True)
        while True:
            if select.select([0], [], [], PERIOD)[0]:
                if not (key := os.read(0, 1).decode("latin-1").lower()):
                    break
                closed ^= key == " " and time.monotonic() - struck.get(key, 0) > PUSH
                struck[key] = time.monotonic()
            publisher.publish(as_joy({k for k, at in struck.items() if time.monotonic() - at < PUSH}, closed))
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, settings)
        rclpy.try_shutdown()
