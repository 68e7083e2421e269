cmake_minimum_required(VERSION 3.16)
project(octomap_msgs)

set(DEPENDS std_msgs)
include(../stand_in.cmake)
