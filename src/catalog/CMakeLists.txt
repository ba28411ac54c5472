inlet_module(catalog USES sql storage)
