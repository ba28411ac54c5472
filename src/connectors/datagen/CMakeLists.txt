inlet_module(datagen SOURCES datagen_connector.cc generator.cc USES connectors)
