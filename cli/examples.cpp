#include "cli/examples.hpp"

#include <algorithm>
#include <array>

namespace hawk::cli {
namespace {

struct Examples {
  std::string_view command;
  std::string_view lines;
};

constexpr auto examples = std::to_array<Examples>({
    {"", R"(
  hawk nvcc -c saxpy.cu                         cache one command; also hipcc, gcc, g++ and clang
  hawk cache misses                             find out why a build missed
  hawk inspect pkg.whl                          find out why a wheel is large

'hawk COMMAND --help' tells more.)"},
    {"run", R"(
  hawk run -- make -j8                          the command comes after --
  hawk run -- pip install .)"},
    {"env", R"x(
  eval "$(hawk env)"                            cache whatever this shell starts)x"},
    {"explain", R"(
  hawk explain -- nvcc -c saxpy.cu              a compiler's own command line
  hawk explain saxpy.cu --arch sm_80            takes whatever 'hawk build' does)"},
    {"cache", R"(
  hawk cache stats
  hawk cache misses)"},
    {"cache stats", R"(
  hawk cache stats --zero                       show the counters, and start them again)"},
    {"cache misses", R"(
  hawk cache misses                             after a build under 'hawk run')"},
    {"cache list", R"(
  hawk cache list --json)"},
    {"cache verify", R"(
  hawk cache verify --cache-dir restored)"},
    {"cache prune", R"(
  hawk cache prune --unused-for 30d
  hawk cache prune --max-size 2GiB)"},
    {"cache clear", R"(
  hawk cache clear                              tuning results go too)"},
    {"cache export", R"(
  hawk cache export kernels.hawk)"},
    {"cache import", R"(
  hawk cache import kernels.hawk)"},
    {"inspect", R"(
  hawk inspect pkg.whl                          where its bytes go, and which GPUs run it
  hawk inspect k.fatbin --on H100,sm_89         status 1 unless it runs on both
  hawk inspect k.fatbin --on B200 --driver 570  also catches PTX that is too new
  hawk inspect lib.so --sort stack --top 20     the kernels with the largest stacks
  hawk inspect --diff old.whl new.whl           what was gained and lost

The settings must_run_on, max_registers, max_spill_bytes and max_size also give status 1.)"},
    {"build", R"(
  hawk build                                    every [[kernel]] of hawk.toml
  hawk build saxpy.cu --arch sm_80,sm_90        a fatbin, with PTX for later GPUs
  hawk build saxpy.cpp -O2 -DBLOCK=256          a shared library for this CPU
  hawk build kernel.cpp --arch gfx90a           HIP, because of the arch
  hawk build a.cu b.cpp --link both             one library; each source is cached by itself

With several targets, --emit, --plugin, --flag and --arch take a prefix, as in --emit cuda=ptx.)"},
    {"tune", R"(
  hawk tune gemm -- ./bench {}                  a kernel with tunables in hawk.toml
  hawk tune k.cu --tunable BLOCK=256,64,128 -- python run.py {}

In the command after --, {} stands for the candidate's binary. $HAWK_CONFIG holds its config.
A candidate is dropped if the command fails, or prints something else than for the default config.
A line hawk_seconds=X that it prints stands in for its wall time.)"},
    {"sim", R"(
  hawk sim matmul a.npy b.npy -o d.npy --gpu h100)"},
    {"sim matmul", R"(
  hawk sim matmul a.npy b.npy -o d.npy --gpu h100)"},
    {"sim compare", R"(
  hawk sim compare a.npy b.npy                  where GPUs disagree
  hawk sim compare a.npy b.npy --result d.npy   which GPU and recipe could have given d)"},
    {"sim dot", R"(
  echo 3f80 4000 4040 4080 00000000 | hawk sim dot --gpu h100 --input bf16)"},
    {"sim profiles", R"(
  hawk sim profiles
  hawk sim profiles hopper                      that profile as TOML)"},
    {"sim characterize", R"(
  hawk sim characterize -o card.toml            probe this machine's first GPU)"},
    {"sim verify", R"(
  hawk sim verify --gpu card.toml               compare a profile with the first GPU)"},
    {"doctor", R"(
  hawk doctor
  hawk doctor --set cache.remote=redis://cache.internal)"},
    {"config", R"(
  hawk config                                   the settings that you set come first
  hawk config --arch sm_90 -O2                  as a build with these options would see them)"},
    {"plugins", R"(
  hawk plugins                                  also says why a compiler is unavailable)"},
    {"init", R"(
  hawk init saxpy.cu                            lists saxpy.cu as a kernel)"},
    {"worker", R"(
  HAWK_CLUSTER_COMMAND='srun -n1' hawk build

hawk starts its workers by itself, through the setting cluster.command.)"},
});

}  // namespace

std::string examples_of(std::string_view command) {
  const auto* found = std::ranges::find(examples, command, &Examples::command);
  return found == examples.end() ? "" : "Examples:" + std::string(found->lines);
}

}  // namespace hawk::cli
