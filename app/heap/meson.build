app_sources += files('access-table.c', 'block-table.c', 'forks.c', 'heap-at-fork.c', 'heap.c', 'stack-tree.c', 'timeline.c', )
