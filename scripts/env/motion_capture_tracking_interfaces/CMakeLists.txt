cmake_minimum_required(VERSION 3.16)
project(motion_capture_tracking_interfaces)

set(DEPENDS geometry_msgs std_msgs)
include(../stand_in.cmake)
