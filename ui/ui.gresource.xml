<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/leakscope/Leakscope">
    <file>style.css</file>
    <file>widgets/empty-state.ui</file>
    <file>widgets/source-pane.ui</file>
    <file>widgets/stack-pane.ui</file>
  </gresource>
</gresources>
