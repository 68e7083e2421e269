cmake_minimum_required(VERSION 3.16)
project(crazyflie_interfaces)

set(DEPENDS builtin_interfaces geometry_msgs std_msgs)
include(../stand_in.cmake)
