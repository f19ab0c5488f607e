units += {'base': {'sources': files('numbers.c'),
                   'dependencies': dependency('libxxhash', required: get_option('tests'), disabler: true)}}
