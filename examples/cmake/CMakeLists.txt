cmake_minimum_required(VERSION 3.20)
project(scale C)
set(GPU_ARCHS "" CACHE STRING "Also embed the CUDA kernel, for archs such as sm_80,sm_90")

find_package(hawk 0.1 REQUIRED)

add_executable(demo main.c)
target_link_libraries(demo PRIVATE ${CMAKE_DL_LIBS})
hawk_add_kernel(demo kernels/scale.cpp INCLUDE_DIRS include)
if(GPU_ARCHS)
  hawk_add_kernel(demo kernels/scale.cu INCLUDE_DIRS include OPTIONS --arch "${GPU_ARCHS}")
  target_compile_definitions(demo PRIVATE WITH_CUDA)
endif()
