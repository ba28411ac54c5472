inlet_module(statements USES planner)
