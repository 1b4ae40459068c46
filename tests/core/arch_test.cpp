#include "gpu/amd_arch.hpp"
#include "gpu/cuda_arch_list.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string nvidia(const std::string& text) {
  return join(
      gpu::CudaArchList::parse(text, [] { return Strings{"sm_120", "sm_86", "sm_86", "sm_90"}; })
          .names(),
      " ");
}

std::string amd(const std::string& text) {
  Strings names;
  for (const auto& arch :
       gpu::parse_amd_archs(text, [] { return Strings{"gfx942:sramecc+:xnack-", "gfx1100"}; })) {
    names.push_back(arch.name());
  }
  return join(names, " ");
}

void check_meanings(std::string (*parse)(const std::string&), const Cases& cases) {
  for (const auto& [text, meaning] : cases) {
    const auto parsed = parse(text);
    CHECK_MESSAGE(parsed == meaning, std::string(text));
    CHECK(parse(parsed) == parsed);
  }
}

void check_refusals(std::string (*parse)(const std::string&), const Cases& cases) {
  for (const auto& each : cases) {
    INFO(each.first);
    const auto error = error_of([&] { parse(each.first); });
    CHECK(error.kind() == ErrorKind::setting);
    CHECK_HOLDS(error.what(), each.second);
  }
}

}  // namespace

TEST_CASE("PyTorch's spellings mean machine code, unless they say +PTX") {
  check_meanings(
      nvidia,
      {
          {"8.9", "sm_89"},
          {"8.0 8.6 8.9 9.0", "sm_80 sm_86 sm_89 sm_90"},
          {"7.5;8.0;8.6;9.0;10.0;12.0+PTX", "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"},
          {"6.0 6.1 7.0+PTX", "sm_60 sm_61 sm_70 compute_70"},
          {"3.7+PTX;5.0;6.0;6.1;7.0;7.5", "sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 compute_37"},
          {"12.0+PTX;10.0;9.0", "sm_90 sm_100 sm_120 compute_120"},
          {"3.5;5.0;5.2;6.0;6.1;7.0;7.5;8.0;8.6;8.6+PTX",
           "sm_35 sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_86"},
          {"8.0;9.0a;10.0a", "sm_80 sm_90a sm_100a"},
          {"9.0a+PTX;10.0a+PTX;10.3a+PTX",
           "sm_90a sm_100a sm_103a compute_90a compute_100a compute_103a"},
          {"7.5 8.0 8.9 9.0a 10.0a 10.3a 11.0a 12.0f",
           "sm_75 sm_80 sm_89 sm_90a sm_100a sm_103a sm_110a sm_120f"},
          {"8.7;10.1+PTX", "sm_87 sm_101 compute_101"},
          {"12.1a+PTX", "sm_121a compute_121a"},
          {"Turing;Ampere", "sm_75 sm_80 sm_86 compute_75 compute_86"},
          {"Turing Ampere+Tegra Ampere Ada Hopper",
           "sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 compute_75 compute_86 compute_89 compute_90"},
          {"Kepler Kepler+Tesla Maxwell Maxwell+Tegra",
           "sm_35 sm_37 sm_50 sm_52 sm_53 compute_35 compute_52"},
          {"Pascal Volta Volta+Tegra", "sm_60 sm_61 sm_70 sm_72 compute_61 compute_70"},
          {"Blackwell Blackwell+Tegra Rubin",
           "sm_100 sm_103 sm_107 sm_110 sm_120 sm_121 compute_107 compute_121"},
          {"All", "all"},
          {"8.0,8.6,8.9,9.0", "sm_80 sm_86 sm_89 sm_90"},
          {"8.0,8.6,", "sm_80 sm_86"},
          {"5.3,6.2,7.2", "sm_53 sm_62 sm_72"},
      });
}

TEST_CASE("CMake's numbers mean both forms") {
  check_meanings(
      nvidia,
      {
          {"61;70;75;80;86",
           "sm_61 sm_70 sm_75 sm_80 sm_86 compute_61 compute_70 compute_75 compute_80 compute_86"},
          {"80-real;90", "sm_80 sm_90 compute_90"},
          {"75-real;80-real;86-real;90a-real;100f-real;120a-real;120-virtual",
           "sm_75 sm_80 sm_86 sm_90a sm_100f sm_120a compute_120"},
          {"75-real;80-real;86-real;90a-real;100f-real;120f",
           "sm_75 sm_80 sm_86 sm_90a sm_100f sm_120f compute_120f"},
          {"all-major", "all-major"},
      });
}

TEST_CASE("nvcc's names and flags") {
  check_meanings(
      nvidia,
      {
          {"sm_86 sm_89", "sm_86 sm_89"},
          {"sm_90,SM_89,sm_90", "sm_89 sm_90"},
          {"-arch=sm_70", "sm_70 compute_70"},
          {"-arch sm_70", "sm_70 compute_70"},
          {"-arch=sm_90a", "sm_90a compute_90 compute_90a"},
          {"-arch=compute_100f", "compute_100 compute_100f"},
          {"-gencode=arch=compute_89,code=sm_89", "sm_89"},
          {"-gencode arch=compute_80,code=sm_86;sm_90", "sm_86(compute_80) sm_90"},
          {"arch=compute_80,code=sm_80,sm_90", "sm_80 sm_90"},
          {"code=sm_86,arch=compute_80;code=sm_90,arch=compute_90", "sm_86(compute_80) sm_90"},
          {R"(--generate-code arch=compute_80,code=\"sm_86,sm_89\" 9.0)",
           "sm_86(compute_80) sm_89(compute_80) sm_90"},
          {"--gpu-architecture compute_80 --gpu-code sm_86,compute_80",
           "sm_86(compute_80) compute_80"},
          {"-gencode arch=compute_100f,code=sm_103", "sm_103f(compute_100f)"},
          {"2.1(2.0)", "sm_21(compute_20)"},
          {"-gencode arch=compute_89,code=compute_89", "compute_89"},
          {"-gencode arch=compute_80,code=[sm_80,compute_80]", "sm_80 compute_80"},
          {"arch=compute_53,code=sm_53;arch=compute_62,code=sm_62;arch=compute_72,code=sm_72",
           "sm_53 sm_62 sm_72"},
      });
}

TEST_CASE("native means the visible devices, one of them, or their own targets") {
  check_meanings(nvidia, {{"native", "sm_86 sm_90 sm_120"},
                          {"-arch=native", "sm_86 sm_90 sm_120"},
                          {"native:1", "sm_86"},
                          {"native:a", "sm_86 sm_90a sm_120a"},
                          {"native:f", "sm_86 sm_90 sm_120f"},
                          {"native:3:a+PTX", "sm_90a compute_90a"}});
  check_meanings(amd, {{"native", "gfx1100 gfx942:sramecc+:xnack-"}, {"native:1", "gfx1100"}});
  check_refusals(nvidia, {{"native:4", "0 to 3"}, {"native:x", "native:a"}});
}

TEST_CASE("mistakes in NVIDIA archs get a suggestion") {
  check_refusals(nvidia, {{"8", "'8.0'"},
                          {"12", "'12.0'"},
                          {"9.0.a", "'9.0a'"},
                          {"7.5f", "'sm_75'"},
                          {"8.9f", "start at sm_100f"},
                          {"sm_80a", "start at sm_90a"},
                          {"sm90", "'sm_90'"},
                          {"sm_8.6", "'sm_86'"},
                          {"Ampre", "'ampere'"},
                          {"H100", "whose arch is 'sm_90'"},
                          {"B200", "whose arch is 'sm_100'"},
                          {"X120", "write archs such as"},
                          {"cpu", "target host"},
                          {"gfx90a", "target hip"},
                          {"compute_", "not an NVIDIA arch"},
                          {"compute_No CUDA Devices found.", "'compute_No'"},
                          {"8.0(8.6)", "cannot be built from the code for compute_86"},
                          {"arch=compute_80,code=compute_86", "cannot be built from"},
                          {"arch=compute_90a,code=sm_90", "cannot be built from"},
                          {"8.6(8.0) 8.6", "named twice"},
                          {"-code=sm_80", "lacks the arch"},
                          {"OFF", "leave cuda.arch unset"},
                          {"RAPIDS", "not an NVIDIA arch"},
                          {"10.3.0", "not an NVIDIA arch"},
                          {"arch=compute_80", "code="},
                          {"sm_80 sm_8o", "'sm_8o'"}});
}

TEST_CASE("AMD's spellings") {
  check_meanings(amd, {
                          {"gfx90a;gfx942", "gfx90a gfx942"},
                          {"gfx906,gfx908,gfx90a", "gfx906 gfx908 gfx90a"},
                          {"gfx900;gfx906:xnack-;gfx908:xnack-;gfx90a:xnack+;gfx90a:xnack-",
                           "gfx900 gfx906:xnack- gfx908:xnack- gfx90a:xnack- gfx90a:xnack+"},
                          {"gfx942:sramecc+:xnack-", "gfx942:sramecc+:xnack-"},
                          {"GFX942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"},
                          {"gfx10-3-generic;gfx11-generic;gfx12-generic",
                           "gfx10-3-generic gfx11-generic gfx12-generic"},
                          {"gfx1100;gfx11-generic", "gfx11-generic gfx1100"},
                          {"amdgcnspirv;gfx1154:xnack-;gfx13-2-generic",
                           "amdgcnspirv gfx1154:xnack- gfx13-2-generic"},
                          {"--offload-arch=gfx90a --offload-arch=gfx942", "gfx90a gfx942"},
                      });
  check_refusals(amd, {{"gfx_1100", "'gfx1100'"},
                       {"942", "'gfx942'"},
                       {"MI300X", "whose arch is 'gfx942'"},
                       {"10.3.0", "HSA_OVERRIDE_GFX_VERSION"},
                       {"sm_80", "target cuda"},
                       {"gfx90a;gfx90a:xnack+", "cannot stand beside"},
                       {"gfx1030:xnack+", "has no xnack"},
                       {"gfx900:sramecc+", "has no sramecc"},
                       {"gfx90a:xnack", "unknown feature"},
                       {"gfx90a:xnack+:xnack-", "twice"}});
}

}  // namespace hawk::test
