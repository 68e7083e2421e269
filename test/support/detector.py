"""The competition's marker detector, on the container's OpenCV or a newer one."""

import cv2
import numpy as np
from cv2 import aruco

CAMERA = np.array([[170.7, 0, 162], [0, 170.7, 162], [0, 0, 1]])
CORNERS = 0.125 * np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)])


def detect(image, camera=CAMERA):
    """By id, each marker's position and rotation matrix in the optical frame."""
    dictionary = aruco.getPredefinedDictionary(aruco.DICT_5X5_250)
    if hasattr(aruco, "ArucoDetector"):
        outlines, ids, _ = aruco.ArucoDetector(dictionary).detectMarkers(image)
    else:
        outlines, ids, _ = aruco.detectMarkers(image, dictionary)
    found = {}
    for index, outline in enumerate(outlines):
        _, turn, position = cv2.solvePnP(CORNERS, outline, camera, None)
        found[ids[index].item()] = position.ravel(), cv2.Rodrigues(turn)[0]
    return found
