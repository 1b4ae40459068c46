# scripts/fuzz builds it with libFuzzer. Here it is only kept from rotting.
static_library('fuzz-target', 'target.cpp', dependencies: gpu_reader_dep, override_options: test_options)
