inlet_module(types USES base)
