#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

using gpu::Judgement;

gpu::Fatbin fatbin(const std::string& images, int cuda_version = 0, int ptx_version = 0) {
  gpu::Fatbin made{.is_empty = false};
  for (const auto& name : split(images, " ")) {
    const auto nvidia = gpu::CudaArch::from_name(name);
    gpu::Image image{nvidia ? gpu::Arch(*nvidia) : gpu::AmdArch::parse(name)};
    (name.starts_with("compute_") ? image.ptx_version : image.cuda_version) =
        name.starts_with("compute_") ? ptx_version : cuda_version;
    made.images.push_back(image);
  }
  return made;
}

gpu::Arch device(const std::string& name) {
  return gpu::resolve_devices({name}, {}).at(0).arch;
}

Judgement judge(const std::string& images, const std::string& on) {
  return gpu::judge({fatbin(images)}, device(on));
}

struct Row {
  std::string image, runs_on, fails_on;
};

void check_rows(const std::vector<Row>& rows) {
  for (const auto& row : rows) {
    INFO(row.image);
    const auto expected = row.image.starts_with("compute_") ? Judgement::jit : Judgement::native;
    for (const auto& on : split(row.runs_on, " ")) {
      CHECK_MESSAGE(judge(row.image, on).verdict == expected, on);
    }
    for (const auto& on : split(row.fails_on, " ")) {
      const auto verdict = judge(row.image, on);
      CHECK_MESSAGE(verdict.verdict == Judgement::none, on);
      // The advice mends it.
      CHECK_MESSAGE(judge(row.image + " " + verdict.add, on).verdict == Judgement::native, on);
    }
  }
}

}  // namespace

TEST_CASE("which NVIDIA image runs on which device") {
  check_rows({
      {"sm_80", "8.0 8.6 8.9", "7.5 9.0 8.7"},
      {"sm_86", "8.6 8.9", "8.0 9.0"},
      {"compute_80", "8.0 8.7 9.0 12.1", "7.5"},
      {"sm_90a", "9.0", "8.9 10.0"},
      {"compute_90a", "9.0", "8.9 10.0"},
      {"sm_100", "10.0 10.3 10.7", "11.0 12.0 10.1"},
      {"compute_100", "10.0 10.3 11.0 12.0", "9.0"},
      {"sm_100f", "10.0 10.3 10.7", "11.0 12.0 10.1"},
      {"compute_100f", "10.0 10.3 10.7", "11.0 12.0 10.1"},
      {"sm_100a", "10.0", "10.3"},
      {"sm_103f", "10.3 10.7", "10.0"},
      {"sm_120f", "12.0 12.1", "10.0"},
      {"sm_120a", "12.0", "12.1"},
      {"compute_120", "12.0 12.1", "10.0 10.3"},
      {"sm_87", "8.7", "8.9"},
      {"sm_110f", "11.0", "12.0"},
      {"lto_90", "", "9.0"},
  });
}

TEST_CASE("which AMD image runs on which device") {
  check_rows({
      {"gfx90a", "gfx90a gfx90a:xnack+ gfx90a:sramecc-:xnack-", "gfx942 gfx908 gfx90c"},
      {"gfx90a:xnack+", "gfx90a:xnack+ gfx90a:sramecc+:xnack+", "gfx90a:xnack- MI250"},
      {"gfx90a:xnack-", "gfx90a:xnack- MI250", "gfx90a:xnack+"},
      {"gfx942:sramecc-", "gfx942:sramecc-", "gfx942:sramecc+ MI300X"},
      {"gfx1030", "gfx1030", "gfx1031"},
      {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c", "gfx908 gfx90a gfx942"},
      {"gfx9-4-generic", "gfx942 gfx950", "gfx90a gfx940"},
      {"gfx9-4-generic:xnack+", "gfx950:xnack+", "gfx950:xnack-"},
      {"gfx10-1-generic", "gfx1010 gfx1013", "gfx1030"},
      {"gfx10-3-generic", "gfx1030 gfx1036", "gfx1013 gfx1100"},
      {"gfx11-generic", "gfx1100 gfx1103 gfx1150 gfx1153", "gfx1200"},
      {"gfx12-generic", "gfx1200 gfx1201", "gfx1250"},
  });
  CHECK(judge("gfx90a:xnack+", "gfx90a:sramecc+:xnack-").add == "gfx90a:xnack-");
  CHECK(judge("gfx90a", "gfx942:sramecc+:xnack-").add == "gfx942");
  CHECK_HOLDS(judge("gfx90a", "H100").reason, "no code for NVIDIA");
}

TEST_CASE("the nearest machine code goes before PTX") {
  CHECK(judge("sm_80 sm_86 compute_89", "8.9").image == "sm_86");
  CHECK(judge("sm_90 sm_90a", "9.0").image == "sm_90a");
  CHECK(judge("compute_75 compute_90 compute_90a sm_90", "12.0").image == "compute_90");
  CHECK(judge("gfx11-generic gfx1100", "gfx1100").image == "gfx1100");
}

TEST_CASE("every fatbin of the device's vendor must cover it, unless it is empty") {
  std::vector library = {fatbin("sm_80 sm_90"), fatbin("gfx90a"), fatbin("sm_80 compute_80")};
  CHECK(gpu::judge(library, device("A100")).verdict == Judgement::native);
  CHECK(gpu::judge(library, device("H100")).verdict == Judgement::jit);
  CHECK(gpu::judge(library, device("MI250")).verdict == Judgement::native);
  CHECK_HOLDS(gpu::judge(library, device("B200")).reason, "1 of 2 fatbins");
  library.front().is_empty = true;
  CHECK(gpu::judge(library, device("B200")).verdict == Judgement::jit);
}

TEST_CASE("a driver takes machine code of its major version, and PTX up to its own") {
  const std::vector from_cuda_12_8 = {fatbin("sm_80 compute_80", 128, 87)};
  const auto with = [&](const char* driver, const char* on) {
    return gpu::judge(from_cuda_12_8, device(on), gpu::Driver(driver));
  };
  for (const char* driver : {"535", "535.104.05", "r535", "12.2", "CUDA 12.2"}) {
    CHECK(with(driver, "A100").verdict == Judgement::native);
    CHECK(with(driver, "H100").verdict == Judgement::none);
    CHECK(with(driver, "H100").add == "sm_90");
    CHECK_HOLDS(with(driver, "H100").reason, "PTX 8.7, which needs driver 570");
  }
  CHECK(with("570", "H100").verdict == Judgement::jit);
  CHECK(with("999", "H100").verdict == Judgement::jit);
  CHECK_HOLDS(with("520", "A100").reason, "needs driver 525 or later, not 520; upgrade");
  CHECK(with("520", "A100").add.empty());
  CHECK_HOLDS(with("570", "B300").reason, "the GPU itself needs driver 575");
  CHECK_HOLDS(gpu::judge({fatbin("compute_80", 0, 99)}, device("H100"), gpu::Driver("615")).reason,
              "a driver after 615");
  for (const char* bad : {"", "new", "5", "390", "12.x", "12020"}) {
    CHECK_HOLDS(error_of([&] { gpu::Driver{bad}; }).what(), "535.104.05");
  }
}

TEST_CASE("devices are named as drivers and people name them") {
  for (const auto& [name, arch] : std::vector<std::pair<std::string, std::string>>{
           {"h100", "sm_90"},
           {"NVIDIA H100 80GB HBM3", "sm_90"},
           {"Tesla V100-SXM2-16GB", "sm_70"},
           {"NVIDIA GeForce RTX 4070 Ti SUPER", "sm_89"},
           {"rtx3090ti", "sm_86"},
           {"RTX 6000 Ada Generation", "sm_89"},
           {"RTX PRO 6000 Blackwell Max-Q Workstation Edition", "sm_120"},
           {"Jetson AGX Orin", "sm_87"},
           {"AMD Instinct MI300X", "gfx942"},
           {"Radeon PRO W7900", "gfx1100"},
           {"RX 7900 XTX", "gfx1100"},
           {"AMD Instinct MI250X/MI250", "gfx90a"},
           {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "sm_80"},
           {"Quadro RTX 6000", "sm_75"},
           {"100", "sm_100"},
           {"8.9", "sm_89"},
           {"89", "sm_89"},
           {"SM_90a", "sm_90"},
           {"gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"}}) {
    CHECK(gpu::arch_name(device(name)) == arch);
  }
  CHECK(gpu::split_devices("A100, RTX 4090;sm_80 sm_90,A100") ==
        Strings{"A100", "RTX 4090", "sm_80", "sm_90"});
  for (const auto& each :
       std::vector<std::pair<std::string, std::string>>{{"MI300Z", "The nearest is 'MI300X'"},
                                                        {"RTX 6000", "give its arch"},
                                                        {"Ampere", "give its arch"},
                                                        {"NVIDIA", "give its arch"},
                                                        {"8.0+PTX", "give its arch"},
                                                        {"980", "give its arch"},
                                                        {"4090", "The nearest is 'RTX 4090'"},
                                                        {"sm90", "'sm_90'"},
                                                        {"8", "'8.0'"},
                                                        {"gfx_1100", "'gfx1100'"},
                                                        {"gfx11-generic", "several processors"}}) {
    CHECK_HOLDS(error_of([&] { gpu::split_devices(each.first); }).what(), each.second);
  }
}

}  // namespace hawk::test
