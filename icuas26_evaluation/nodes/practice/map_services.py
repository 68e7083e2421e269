"""`/octomap_binary` and `/octomap_full`, as the competition's octomap_server answers them."""

from array import array
from functools import cache, partial

import octomap
from octomap_msgs.msg import Octomap
from octomap_msgs.srv import GetOctomap
from rclpy.node import Node

from icuas26_evaluation.nodes.display.visualization_shapes import FRAME


def serve_map(node: Node, file: bytes, resolution: float) -> None:
    """`file` is a `.bt` or `.ot` that has been loaded before, and so is sound."""

    @cache
    def message(binary: bool) -> Octomap:
        tree = octomap.OcTree(resolution)
        if b"binary" in file.partition(b"\n")[0]:
            tree.readBinary(file)
        else:
            tree = octomap.OcTree.read(file)
        body = (tree.writeBinary() if binary else tree.write()).partition(b"\ndata\n")[2]
        return Octomap(binary=binary, id="OcTree", resolution=resolution, data=array("b", body))

    def answer(binary: bool, _: object, response: GetOctomap.Response) -> GetOctomap.Response:
        response.map = message(binary)
        response.map.header.frame_id = FRAME
        response.map.header.stamp = node.get_clock().now().to_msg()
        return response

    node.create_service(GetOctomap, "/octomap_binary", partial(answer, True))
    node.create_service(GetOctomap, "/octomap_full", partial(answer, False))
