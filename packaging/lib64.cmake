# hawk is installed in lib64, where not every CMake looks. This stands for its file of the same name.
get_filename_component(_hawk_file "${CMAKE_CURRENT_LIST_FILE}" NAME)
include("${CMAKE_CURRENT_LIST_DIR}/../../../lib64/cmake/hawk/${_hawk_file}")
unset(_hawk_file)
