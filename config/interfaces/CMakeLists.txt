# Builds the package that -DNAME names, from the folder of that name.
cmake_minimum_required(VERSION 3.20)
project(${NAME})

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)

# The wheels' targets name Python's headers where they were on the machine that built them.
get_directory_property(targets IMPORTED_TARGETS)
list(FILTER targets INCLUDE REGEX "generator_py$")
set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

file(GLOB_RECURSE definitions RELATIVE ${CMAKE_SOURCE_DIR} *.msg *.action)
rosidl_generate_interfaces(${NAME} ${definitions} DEPENDENCIES geometry_msgs sensor_msgs)
ament_package()
