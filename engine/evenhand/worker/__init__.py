"""The process that owns a visitor's model, so that the dashboard never loads one."""
