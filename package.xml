<?xml version="1.0"?>
<package format="3">
  <name>icuas26_evaluation</name>
  <version>3.0.0</version>
  <description>The referee of the ICUAS'26 drone-swarm competition.</description>
  <maintainer email="maintainers@users.noreply.icuas26evaluation.example">The icuas26_evaluation contributors</maintainer>
  <license>MIT</license>

  <exec_depend>icuas26_evaluation_interfaces</exec_depend>
  <exec_depend>crazyflie_interfaces</exec_depend>
  <exec_depend>icuas25_msgs</exec_depend>
  <exec_depend>ros2_aruco_interfaces</exec_depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>octomap_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- launch/setup_icuas26_evaluation.sh takes the libraries that rosdep lacks, or has too old, from PyPI. -->
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-networkx</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
