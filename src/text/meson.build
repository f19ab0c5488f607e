sim_sources += files(
  'cells.c',
  'delimited.c',
  'header.c',
  'lines.c',
  'list.c',
  'message.c',
  'number.c',
  'numeral.c',
  'title.c',
)
