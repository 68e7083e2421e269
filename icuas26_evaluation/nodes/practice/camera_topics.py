"""A UAV's camera and the competition's marker detector behind it."""

from array import array
from collections.abc import Callable, Sequence

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseArray, Quaternion
from rclpy.node import Node
from ros2_aruco_interfaces.msg import ArucoMarkers
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.nodes.display.visualization_shapes import point
from icuas26_evaluation.nodes.practice import QUEUE
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.simulation import images


class CameraTopics:
    """The detections come from the simulator's sightings, and so need no image."""

    def __init__(self, node: Node, uav: str, index: int, field_of_view: float) -> None:
        self._markers = node.create_publisher(ArucoMarkers, f"/{uav}/aruco_markers", QUEUE)
        self._poses = node.create_publisher(PoseArray, f"/{uav}/aruco_poses", QUEUE)
        self._images = node.create_publisher(Image, f"/{uav}/image", QUEUE)
        self._infos = node.create_publisher(CameraInfo, f"/{uav}/camera_info", QUEUE)
        self._detector_frame = f"{uav}/camera"
        self._header = Header(frame_id=f"crazyflie_{index}/base_link/camera_sensor")
        focal, centre = images.focal_length(field_of_view), images.CENTRE
        shared = {"header": self._header, "height": images.SIZE, "width": images.SIZE}
        self._image = Image(**shared, encoding="rgb8", step=3 * images.SIZE)
        self._info = CameraInfo(
            **shared,
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=[focal, 0.0, centre, 0.0, focal, centre, 0.0, 0.0, 1.0],
            r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            p=[focal, 0.0, centre, 0.0, 0.0, focal, centre, 0.0, 0.0, 0.0, 1.0, 0.0],
        )

    def publish_image(
        self, stamp: Time, pose: Floats, renderer: Callable[[], images.Renderer | None]
    ) -> None:
        """`pose` is a position and a quaternion. Nothing is drawn without a subscriber."""
        self._header.stamp = stamp
        if self._infos.get_subscription_count():
            self._infos.publish(self._info)
        if self._images.get_subscription_count() and (scene := renderer()):
            grey = scene.image(pose[:3], Rotation.from_quat(pose[3:]).as_matrix())
            self._image.data = array("B", grey.repeat(3).tobytes())
            self._images.publish(self._image)

    def publish_sightings(self, stamp: Time, pose: Floats, sightings: Sequence[Sighting]) -> None:
        """In the optical frame: z ahead, x to the right and y down."""
        to_optical = (Rotation.from_quat(pose[3:]).as_matrix() @ images.OPTICAL_AXES).T
        header, poses = Header(stamp=stamp, frame_id=self._detector_frame), []
        for sighting in sightings:
            axes = to_optical @ images.marker_axes(sighting.normal)
            x, y, z, w = Rotation.from_matrix(axes).as_quat().tolist()
            place = point(to_optical @ (sighting.position - pose[:3]))
            poses.append(Pose(position=place, orientation=Quaternion(x=x, y=y, z=z, w=w)))
        ids = [int(sighting.marker_id) for sighting in sightings]
        self._poses.publish(PoseArray(header=header, poses=poses))
        self._markers.publish(ArucoMarkers(header=header, marker_ids=ids, poses=poses))
