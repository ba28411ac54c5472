inlet_module(storage USES base)
