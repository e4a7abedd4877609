"""ROS messages as rosbridge writes them in JSON, for both versions of ROS."""

import math
import re
from typing import Any

from teamsmith.simulators.ros.plan import Pose

Message = dict[str, Any]

_STAMP_FIELDS = {1: ("secs", "nsecs"), 2: ("sec", "nanosec")}
_WRAPPER = re.compile(r"std_msgs/(Bool|String|Byte|Char|Float(?:32|64)|(U?)Int(8|16|32|64))")


def type_name(name: str, version: int, kind: str = "msg") -> str:
    return name.replace("/", f"/{kind}/") if version == 2 else name


def seconds_in(stamp: Message) -> float:
    whole, nano = _STAMP_FIELDS[1 if "secs" in stamp else 2]
    return float(stamp[whole] + stamp[nano] / 1e9)


def pose_in(message: Message) -> Pose:
    pose = message["pose"].get("pose", message["pose"])
    x, y, z, w = (pose["orientation"][axis] for axis in "xyzw")
    heading = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    found = Pose(float(pose["position"]["x"]), float(pose["position"]["y"]), heading, float(pose["position"]["z"]))
    if not all(map(math.isfinite, found)):
        raise ValueError("not a number")
    return found


def twist(ahead: float = 0.0, turn_rate: float = 0.0, left: float = 0.0, up: float = 0.0) -> Message:
    return {"linear": {"x": ahead, "y": left, "z": up}, "angular": {"x": 0.0, "y": 0.0, "z": turn_rate}}


def stamped(velocity: Message, time: float, version: int) -> Message:
    return {"header": _header(time, version, ""), "twist": velocity}


def pose_message(message_type: str, pose: Pose, time: float, version: int, frame: str = "map") -> Message:
    orientation = {"x": 0.0, "y": 0.0, "z": math.sin(pose.heading / 2), "w": math.cos(pose.heading / 2)}
    plain = {"position": {"x": pose.x, "y": pose.y, "z": pose.z}, "orientation": orientation}
    content = plain if message_type.endswith("/PoseStamped") else {"pose": plain}
    return {"header": _header(time, version, frame), "pose": content}


def _header(time: float, version: int, frame: str) -> Message:
    stamp = dict(zip(_STAMP_FIELDS[version], divmod(round(time * 1e9), 10**9), strict=True))
    return {"stamp": stamp, "frame_id": frame}


def to_value(message_type: str, message: Message) -> Any:
    return message["data"] if message_type.startswith("std_msgs/") and "data" in message else message


def to_message(variable: str, message_type: str, value: Any, version: int) -> Message:
    """Checked here as far as can be, since rosbridge drops what does not fit without a word."""
    value = value.tolist() if hasattr(value, "tolist") else value  # from NumPy
    if wrapper := _WRAPPER.fullmatch(message_type):
        if (data := _fitted(value, wrapper, version)) is not None:
            return {"data": data}
    elif isinstance(value, dict):
        return value
    elif re.fullmatch(r"std_msgs/\w+MultiArray", message_type) and isinstance(value, list | tuple):
        return {"data": value}
    wanted = "" if wrapper else ": give a dict of its fields"
    raise TypeError(f"variable '{variable}' is a {message_type} in ROS, which cannot hold {value!r}{wanted}")


def is_echo(sent: Any, heard: Any) -> bool:
    """On its way through ROS a message gains its other fields, and may lose precision."""
    if isinstance(sent, dict) and isinstance(heard, dict):
        return all(key in heard and (key == "seq" or is_echo(sent[key], heard[key])) for key in sent)
    if isinstance(sent, list):  # bytes come back as text
        return isinstance(heard, str) or (len(sent) == len(heard) and all(map(is_echo, sent, heard)))
    if isinstance(sent, int | float) and isinstance(heard, float):
        return math.isclose(sent, heard, rel_tol=1e-6, abs_tol=1e-37)
    return bool(sent == heard)


def _fitted(value: Any, wrapper: re.Match[str], version: int) -> Any:
    name, unsigned, bits = wrapper.groups()
    if name in ("Bool", "String"):
        return value if isinstance(value, bool if name == "Bool" else str) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if name.startswith("Float"):
        return float(value)
    size = 2 ** int(bits or 8)
    least = 0 if unsigned or name == "Char" or (name, version) == ("Byte", 2) else -size // 2
    return int(value) if least <= value < least + size and value == int(value) else None
