"""A ROS 1 node for tests, run by ROS's own Python. It writes what it sees as lines of JSON."""

import json
import math
import sys

import rospy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import Empty, Int32, String


def say(value):
    sys.stdout.write(json.dumps(value) + "\n")  # in one piece, as callbacks run in threads
    sys.stdout.flush()


def look(namespace):
    odometry = rospy.wait_for_message(f"/{namespace}/odom", Odometry)
    position = odometry.pose.pose.position
    return [position.x, position.y, odometry.twist.twist.linear.x]


def drive():
    """Drives `zoe`, falls silent, and then resets the team."""
    commands = rospy.Publisher("/zoe/cmd_vel", Twist, queue_size=1)
    resets = rospy.Publisher("/teamsmith/reset", Empty, queue_size=1)
    seen, latest = {"start": look("zoe"), "other_start": look("clock_2")}, []
    rospy.Subscriber("/zoe/odom", Odometry, latest.append)
    while not latest or latest[-1].pose.pose.position.y < seen["start"][1] + 1:
        commands.publish(Twist(linear=Vector3(x=1.0)))
        rospy.sleep(0.1)
    seen["fastest"] = max(odometry.twist.twist.linear.x for odometry in latest)
    rospy.sleep(2)
    seen.update(stopped=look("zoe"), later=look("zoe"), other=look("clock_2"), name=rospy.get_param("/zoe/model_name"))
    while look("zoe")[1] > seen["start"][1] + 0.5:
        resets.publish(Empty())
    say({**seen, "reset": look("zoe")})


def watch():
    """Reports the speed of each command to `a`."""
    rospy.Subscriber("/a/cmd_vel", Twist, lambda twist: say(twist.linear.x))
    say("ready")
    rospy.spin()


def onlooker():
    """Reports each command to a real Khepera, and each pose of a virtual drone."""
    rospy.Subscriber("/khepera_1/cmd_vel", Twist, lambda twist: say(["command", twist.linear.x, twist.angular.z]))
    rospy.Subscriber("/drone_4/odom", Odometry, lambda odometry: say(["virtual", odometry.pose.pose.position.z]))
    say("ready")
    rospy.spin()


def answer():
    """Doubles what `a` is asked, describes where it is sent, and offers a service that resets the team."""
    from std_srvs.srv import Empty as EmptyService

    answers = rospy.Publisher("/a/answer", Int32, queue_size=10)
    remarks = rospy.Publisher("/remark", String, queue_size=10, latch=True)
    resets = rospy.Publisher("/teamsmith/reset", Empty, queue_size=1)
    remarks.publish("from before the run")
    rospy.Subscriber("/a/question", Int32, lambda question: answers.publish(2 * question.data))
    rospy.Subscriber("/target", Vector3, lambda target: remarks.publish(f"{target.x:g} east"))
    rospy.Service("/restart", EmptyService, lambda _: resets.publish(Empty()) or [])
    say("ready")
    rospy.spin()


def move_base():
    """An actionlib server that drives `a` straight to each goal, and gives up on those south of y = -5."""
    from actionlib import SimpleActionServer
    from move_base_msgs.msg import MoveBaseAction

    commands, poses = rospy.Publisher("/a/cmd_vel", Twist, queue_size=1, tcp_nodelay=True), []
    rospy.Subscriber("/a/odom", Odometry, lambda odometry: poses.append(odometry.pose.pose), tcp_nodelay=True)

    def drive_to(target):
        while not server.is_preempt_requested():
            pose = poses[-1]
            east, north = target.x - pose.position.x, target.y - pose.position.y
            if math.hypot(east, north) < 0.15:
                return "succeeded"
            heading = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
            error = math.remainder(math.atan2(north, east) - heading, math.tau)
            commands.publish(Twist(Vector3(x=0.5 * (abs(error) < 0.3)), Vector3(z=1.5 * error)))
            rospy.sleep(0.05)
        return "preempted"

    def execute(goal):
        target = goal.target_pose.pose.position
        say([target.x, target.y])
        end = "aborted" if target.y < -5 else drive_to(target)
        commands.publish(Twist())
        getattr(server, f"set_{end}")()
        say(end)

    server = SimpleActionServer("/a/move_base", MoveBaseAction, execute, auto_start=False)
    rospy.wait_for_message("/a/odom", Odometry)
    server.start()
    say("ready")
    rospy.spin()


if __name__ == "__main__":
    rospy.init_node("peer")
    {"drive": drive, "watch": watch, "onlooker": onlooker, "answer": answer, "move_base": move_base}[sys.argv[1]]()
