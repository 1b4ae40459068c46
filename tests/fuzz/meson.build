# scripts/fuzz builds it with libFuzzer. Here it is only kept from rotting.
static_library('fuzz-target', 'target.cpp', dependencies: [module_deps['inspect'], hawk_dep], override_options: test_options)
