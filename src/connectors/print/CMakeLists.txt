inlet_module(print SOURCES print_connector.cc row_text.cc USES connectors)
