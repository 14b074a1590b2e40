<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="leakscope">
  <schema id="app.leakscope.Leakscope" path="/app/leakscope/Leakscope/">
    <key name="skip-functions" type="as">
      <default>[]</default>
      <summary>Functions that are never blamed for an allocation</summary>
      <description>Each is a name, or a regular expression between slashes.</description>
    </key>
    <key name="suppression-files" type="as">
      <default>[]</default>
      <summary>Files of rules that hide known leaks</summary>
    </key>
    <key name="source-folders" type="as">
      <default>[]</default>
      <summary>Where to look for source files that have moved</summary>
    </key>
    <key name="editor-command" type="s">
      <default>''</default>
      <summary>The command that opens a source file</summary>
      <description>%f stands for the file and %l for the line. If it is empty, the default text editor is used.</description>
    </key>
    <key name="recent-programs" type="a(aayayaayuudb)">
      <default>[]</default>
      <summary>The programs that were run last</summary>
      <description>The command, folder, environment variables, profile, sampling rate and seconds between checks of each, and whether it is checked for leaks, the latest first.</description>
    </key>
    <key name="window-size" type="(ii)">
      <default>(1180, 720)</default>
      <summary>The width and height of the window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
  </schema>
</schemalist>
