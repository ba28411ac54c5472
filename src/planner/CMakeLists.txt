inlet_module(planner USES sql operators connectors)
