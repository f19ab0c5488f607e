units += {'base': {'sources': files('sort.c', 'numbers.c'),
                   'dependencies': dependency('libxxhash', required: get_option('tests'), disabler: true)}}
