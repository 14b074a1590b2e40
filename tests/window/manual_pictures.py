"""Takes the manual's pictures again: all, or those named. From the top of a checkout with tests built:

G_TEST_BUILDDIR=$PWD/build/tests /usr/bin/python3 -B tests/window/manual_pictures.py [NAME...]

For another theme or size, set GTK_THEME, GDK_SCALE or WINDOW_SIZE, and PICTURES to a folder.
"""

import os
import pathlib
import shutil
import subprocess
import time

from driver import BUILD, WindowTest, main

DOCS = pathlib.Path(__file__).resolve().parents[2] / 'docs'
PICTURES = pathlib.Path(os.environ.get('PICTURES', DOCS / 'images')).resolve()
LOOK = {name: os.environ[name] for name in ('GTK_THEME', 'GDK_SCALE') if name in os.environ}
WIDTH, HEIGHT = map(int, os.environ.get('WINDOW_SIZE', '1240x720').split('x'))
SCALE = int(LOOK.get('GDK_SCALE', 1))


class Pictures(WindowTest):
    def setUp(self):
        super().setUp()
        self.write('.config/gtk-3.0/settings.ini', '[Settings]\ngtk-font-name=Cantarell 11\n'
                   'gtk-decoration-layout=:close\ngtk-cursor-blink=false\n')
        self.setting('window-size', f'({WIDTH}, {HEIGHT})')
        self.environment |= LOOK
        for name in 'guestbook', 'concordance':
            shutil.copy(DOCS / 'example' / f'{name}.c', self.folder)
            self.call('cc', '-g', f'{name}.c', '-o', name)

    def call(self, *command, text=''):
        subprocess.run(command, cwd=self.folder, input=text, text=True, capture_output=True,
                       check=command[0] != BUILD / 'app/cli/leakscope-cli')

    def record(self, *arguments, name='run.leakscope', text=''):
        self.call(BUILD / 'app/cli/leakscope-cli', 'run', '--output', name, *arguments, text=text)
        return self.folder / name

    def take(self, app, name):
        time.sleep(3)  # for animations, and for scrollbars to fade
        app.screenshot(PICTURES / name)
        self.call('mogrify', '-shave', '4x4', '-strip', '+dither', '-colors', '255', PICTURES / name)

    def test_leaks(self):
        app = self.start('./guestbook')
        app.see('Commands:')
        app.click('Check for Leaks')
        app.see('Check 1')
        app.key('F9', 'F9')
        app.select('Leak tree', 'add_guest')
        app.click('Find Where It Was Lost')
        app.see('to happen again')
        app.key('F9', 'F9')
        app.type('add Queen\nremove Queen\n')
        app.row('Explanation', 'dropped')
        app.key('F9')
        app.select('Explanation', 'dropped')
        self.take(app, 'leaks.png')

    def test_run(self):
        app = self.start()
        app.click('Run Program…')
        app.answer_file_dialog('Choose a Program', self.folder / 'guestbook')
        app.window('Run Program')
        for field, text in ('Program', './server'), ('Arguments', '--port 8080'), ('Folder', '~/server'):
            app.fill(field, text)
        app.key('End')
        self.take(app, 'run.png')

    def test_processes(self):
        script = '#!/bin/sh\ndate >log\n./guestbook </dev/null >>log\n./guestbook\n'
        self.write('serve', script).chmod(0o755)
        app = self.start('./serve')
        app.see('Commands:')
        app.click('Check for Leaks')
        app.see('allocated here')
        app.click('Processes')
        app.select('Process list', 'guestbook\trunning')
        self.take(app, 'processes.png')

    def test_heap_flame_graph_and_timeline(self):
        app = self.start(self.record('./concordance', '8'))
        app.click('Heap')
        app.select('Functions', 'index_chapter')
        self.take(app, 'heap.png')
        app.click('Flame Graph')
        self.take(app, 'flame-graph.png')
        app.click('Timeline')
        app.select('Still live', 'summarise')
        self.take(app, 'timeline.png')
        app.click('Map')
        app.see('free between blocks')
        self.take(app, 'map.png')

    def test_growth(self):
        app = self.start(self.record(BUILD / 'tests/toolkits/notes', 'edit_preferences'))
        app.click('Growth')
        app.select('Growing sites', 'GtkDialog')
        app.key('Right')
        self.take(app, 'growth.png')

    def test_compare(self):
        old = self.record('./guestbook', name='yesterday.leakscope', text='greet\ngreet\n')
        app = self.start(self.record('./guestbook', text='remove Alice\nremove Hatter\n'))
        app.see('add_guest')
        app.key('ctrl+d')
        app.click('Choose a Capture…')
        app.answer_file_dialog('Open Capture', old)
        app.select('Changes in lost memory', 'add_guest')
        self.take(app, 'compare.png')

    def test_time(self):
        app = self.start(self.record('--profile', 'cycles', './concordance', '20'))
        app.select('Functions', 'look_up')
        self.take(app, 'time.png')

    def test_access(self):
        script = DOCS.parent / 'tests/profiles/programs/build-instrumented'
        self.call(script, BUILD / 'preload', 'concordance.c', 'concordance')
        app = self.start(self.record('--profile', 'access', './concordance', '2'))
        app.click('Heap')
        app.select('Use of each site', 'never touched')
        self.take(app, 'access.png')


main(f'{(WIDTH + 100) * SCALE}x{(HEIGHT + 180) * SCALE}')
