inlet_module(datagen
  SOURCES datagen_connector.cc field_options.cc generator.cc nested_values.cc
  USES connectors)
