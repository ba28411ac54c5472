inlet_module(functions USES types)
