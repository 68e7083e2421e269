cmake_minimum_required(VERSION 3.16)
project(icuas25_msgs)

set(DEPENDS geometry_msgs)
include(../stand_in.cmake)
