units += {'ecs': {'sources': files(
  'commands.c',
  'model.c',
  'relations.c',
  'snapshot.c',
  'storage.c',
)}}
