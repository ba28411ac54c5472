# The compiler and the libraries. `make` creates this environment in build/env.
name: inlet
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain. clang-tidy has the compiler's version, so it can reuse the precompiled header.
  - clangxx=22.1
  - clang-tools=22.1
  - compiler-rt=22.1
  - lld=22.1
  - sysroot_linux-64=2.17  # the oldest glibc that the packages run on
  - libgcc-devel_linux-64=14
  - libstdcxx-devel_linux-64=14
  - cmake
  - ninja
  - ccache
  - pkg-config
  # Libraries
  - libarrow=25.0
  - libarrow-compute=25.0
  - libparquet=25.0
  - librdkafka=2.14
  - mariadb-connector-c=3.4
  - libpq=18
  - simdjson=4.6
  - libthrift=0.22
  - thrift-compiler=0.22
  - libboost-headers
  - libsqlite
  - rocksdb=11.8
  - libcurl
  - openssl
  - re2
  - pcre2>=10.45
  - libiconv
  - orc
  - aws-sdk-cpp
  - aws-crt-cpp
  - libutf8proc
  - cli11
  - fmt
  - yaml-cpp
  - pugixml
  - nlohmann_json
  - libedit
  - libjemalloc
  - krb5
  - cpp-httplib
  - zlib
  - libabseil
  - tzdata
  - gtest
  - gmock
