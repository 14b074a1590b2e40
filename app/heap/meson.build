app_sources += files('access-table.c', 'block-table.c', 'heap.c', 'stack-tree.c', 'timeline.c', )
