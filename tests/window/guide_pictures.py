"""Takes the pictures of docs/guide.md again. From the top of the checkout:

G_TEST_BUILDDIR=$PWD/build/tests /usr/bin/python3 -B tests/window/guide_pictures.py
"""

import pathlib
import shutil
import subprocess
import time

from driver import WindowTest, main

DOCS = pathlib.Path(__file__).resolve().parents[2] / 'docs'


class Pictures(WindowTest):
    def setUp(self):
        super().setUp()
        self.write('.config/gtk-3.0/settings.ini', '[Settings]\ngtk-font-name=Cantarell 11\n'
                   'gtk-decoration-layout=:close\ngtk-cursor-blink=false\n')
        self.setting('window-size', '(1100, 720)')
        shutil.copy(DOCS / 'example' / 'guestbook.c', self.folder)
        subprocess.run(['cc', '-g', 'guestbook.c', '-o', 'guestbook'], cwd=self.folder, check=True)

    def take(self, app, name):
        time.sleep(3)  # for animations, and for scrollbars to fade
        app.screenshot(DOCS / 'images' / name)
        subprocess.run(['mogrify', '-shave', '4x4', '-strip', DOCS / 'images' / name], check=True)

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


main()
