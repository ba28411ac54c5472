inlet_module(formats USES types)
