sim_sources += files(
  'agent_file.c',
  'layout.c',
  'scenario.c',
  'tracks.c',
)
