find_package(OpenSSL REQUIRED)
pkg_check_modules(gssapi REQUIRED IMPORTED_TARGET GLOBAL krb5-gssapi krb5)

inlet_module(security
  SOURCES gss_session.cc kerberos_login.cc key_store.cc ticket_cache.cc
  USES base
  LIBRARIES OpenSSL::Crypto PkgConfig::gssapi)
