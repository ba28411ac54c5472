inlet_module(operators USES functions runtime)
