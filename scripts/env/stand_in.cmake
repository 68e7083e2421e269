# Builds every interface of a package that stands in for a real one. DEPENDS names what they use.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(package IN LISTS DEPENDS)
  find_package(${package} REQUIRED)
endforeach()

# The wheels have no rclcpp, and the type supports for C++ would be most of the build.
if(PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()
file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${DEPENDS})
if(PYTHON_ONLY)
  foreach(part generator_py typesupport_c typesupport_fastrtps_c)
    set_target_properties(${PROJECT_NAME}__rosidl_${part}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endif()
ament_package()
