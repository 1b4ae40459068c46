site_name: hawk
site_description: A compiler cache for CUDA, HIP and C++
site_dir: build-site
# The pages then also work when they are opened as files.
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
extra_css: [site.css]

nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Installing: install.md
      - Speeding up a build: launcher.md
      - Coming from ccache or sccache: from-ccache.md
      - PyTorch, Triton and CuPy: jit-libraries.md
      - Sharing a cache: remote.md
      - Compiling on a cluster: cluster.md
      - Inspecting a wheel: inspect.md
      - Shipping to many GPUs: shipping.md
      - Shipping prebuilt kernels: prebuilt.md
      - Portable kernels: kernels.md
      - Tuning: tuning.md
      - Tensor cores: tensor-cores.md
      - Troubleshooting: troubleshooting.md
  - Reference:
      - The command: command.md
      - How settings work: settings.md
      - All settings: settings-reference.md
      - The cache: cache.md
      - Toolchains: toolchains.md
      - Linking: linking.md
      - The Python package: python.md
      - The kernel language: kernel-language.md
      - Loading and calling: runtime.md
      - Tensor-core arithmetic: tensor-core-arithmetic.md
      - The C++ library: library.md
      - The C API: c-api.md
      - Limits: limits.md
      - Performance: performance.md
      - Systems: systems.md
      - Glossary: glossary.md
  - Internals:
      - Architecture: architecture.md
      - Stored formats: formats.md
      - Writing a plugin: plugins.md
      - Contributing: contributing.md
      - Scripts and tests: development.md
