sim_sources += files(
  'agent_file.c',
  'agent_ids.c',
  'agent_report.c',
  'agent_rows.c',
  'cell_values.c',
  'columns.c',
  'grid_npy.c',
  'grid_text.c',
  'id_names.c',
  'other_formats.c',
  'scenario.c',
  'velocities.c',
)
