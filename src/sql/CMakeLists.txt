inlet_module(sql USES base types)
