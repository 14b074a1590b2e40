<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/leakscope/Leakscope">
    <file>style.css</file>
    <file>views/details.ui</file>
    <file>views/flame-graph.ui</file>
    <file>views/function-list.ui</file>
    <file>views/growth-page.ui</file>
    <file>views/heap-filter.ui</file>
    <file>views/heap-page.ui</file>
    <file>views/holders-pane.ui</file>
    <file>views/map-page.ui</file>
    <file>views/map-view.ui</file>
    <file>views/row-table.ui</file>
    <file>views/timeline-page.ui</file>
    <file>widgets/empty-state.ui</file>
    <file>widgets/source-pane.ui</file>
    <file>widgets/stack-pane.ui</file>
  </gresource>
</gresources>
