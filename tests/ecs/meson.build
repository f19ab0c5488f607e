units += {'ecs': {'sources': files(
  'commands.c',
  'fields.c',
  'model.c',
  'relations.c',
  'snapshot.c',
  'storage.c',
)}}
