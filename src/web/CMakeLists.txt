# Like the command, it sees only the public API and base. cpp-httplib is one header, and the
# compiler embeds assets/.
inlet_module(web
  SOURCES assets.cc dashboard.cc metrics.cc sampler.cc
  USES base library)
