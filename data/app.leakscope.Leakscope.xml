<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-leakscope-capture">
    <comment>Leakscope capture</comment>
    <icon name="app.leakscope.Leakscope"/>
    <magic priority="60">
      <match type="string" offset="0" value="\211LSCOPE\n"/>
    </magic>
    <glob pattern="*.leakscope"/>
  </mime-type>
</mime-info>
