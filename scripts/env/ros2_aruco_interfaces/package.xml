<?xml version="1.0"?>
<package format="3">
  <name>ros2_aruco_interfaces</name>
  <version>1.0.0</version>
  <description>ArucoMarkers, which the competition's detector publishes, for use outside the container.</description>
  <maintainer email="maintainers@users.noreply.icuas26evaluation.example">The icuas26_evaluation contributors</maintainer>
  <license>MIT</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
