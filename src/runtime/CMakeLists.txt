inlet_module(runtime USES types storage)
