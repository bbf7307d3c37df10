"""Named data sets, tables, molecules and generated tasks, as graphs."""
