"""Seconds to and from ROS stamps."""

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

FRAME = "belt"


def to_time(stamp: float) -> Time:
    """Seconds as a message."""
    seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(stamp: float, frame: str = FRAME) -> Header:
    """A header, by default in the belt frame."""
    return Header(stamp=to_time(stamp), frame_id=frame)


def seconds(stamped: Header) -> float:
    """A header's stamp."""
    return float(stamped.stamp.sec + stamped.stamp.nanosec / 1e9)
