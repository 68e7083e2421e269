<?xml version="1.0"?>
<package format="3">
  <name>crazyflie_interfaces</name>
  <version>1.0.0</version>
  <description>The interfaces of Crazyswarm2 that the competition's server has, for use outside the container.</description>
  <maintainer email="maintainers@users.noreply.icuas26evaluation.example">The icuas26_evaluation contributors</maintainer>
  <license>MIT</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
