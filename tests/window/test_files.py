"""Captures, the Save dialog, and what is refused."""

import json
import os
import signal
import subprocess
import xml.etree.ElementTree
from pathlib import Path

from driver import BUILD, PROGRAMS, WindowTest, children, main, wait_for, xdotool

CLI = BUILD / 'app' / 'cli' / 'leakscope-cli'


class Files(WindowTest):
    def capture(self, kind='memory'):
        path = self.folder / f'{kind}.leakscope'
        subprocess.run([PROGRAMS / 'make-capture', kind, path], check=True)
        return path

    def test_a_capture_opens_on_its_largest_leak(self):
        app = self.start()
        app.click('Open Capture…')
        app.answer_file_dialog('Open Capture', self.capture())
        app.row('Leak tree', 'parse_header http.c:118', '1.1 MB')
        app.see('http.c:118\nallocated here')
        app.row('Stack', '2 library frames')
        self.assertFalse(app.is_enabled('Stop'))

    def test_each_process_of_a_capture_has_its_own_result(self):
        app = self.start(self.capture())
        app.click('Processes')
        app.row('Process list', '4002', 'not checked')
        app.select('Process list', '4002')
        app.see('The check is incomplete')
        app.select('Process list', 'SIGSEGV')
        app.row('Leak tree', 'evil<script>alert(1)</script>')
        app.row('Stack', 'evil<script>alert(1)</script>')
        self.assertIsNone(app.peek('push button', 'Detach'))

    def test_every_format_can_be_saved(self):
        app = self.start(self.capture())
        formats = {'Capture': 'LSCOPE', 'Text': 'Memory was lost', 'JSON': '"processes"', 'Web': '<html',
                   'Valgrind': '<valgrindoutput>', 'Massif': 'snapshot=0', 'Folded': 'main;serve'}
        for name, sign in formats.items():
            app.click('Save')
            app.window('Save Results')
            app.choose(app.labelled('Format'), name)
            app.answer_file_dialog('Save Results', self.folder / name)
            app.see(f'Saved “{name}”')
            self.assertIn(sign.encode(), (self.folder / name).read_bytes())
        json.loads((self.folder / 'JSON').read_text())
        xml.etree.ElementTree.parse(self.folder / 'Valgrind')

    def test_bad_files_are_refused_with_the_cause(self):
        whole = self.capture().read_bytes()
        (self.folder / 'cut.leakscope').write_bytes(whole[:len(whole) // 2])
        self.write('script.leakscope', '#!/bin/sh\ntouch ran\n').chmod(0o755)
        self.write('notes', 'no program')
        for name, title in (('cut.leakscope', 'Could not open the capture'),
                            ('script.leakscope', 'Could not open the capture'),
                            ('./notes', 'Could not run the program'),
                            ('no-such-program', 'Could not run the program')):
            app = self.start(name)
            self.assertIn(name.removeprefix('./'), app.text(app.window(title)))
            app.click('OK')
            app.see('Find the memory that a program loses')
        self.assertFalse((self.folder / 'ran').exists())

    def test_the_run_dialog_keeps_what_was_typed(self):
        subprocess.run(['cc', '-static', '-x', 'c', '-', '-o', self.folder / 'alone'], check=True,
                       input='int main(void) { return 0; }', text=True)
        app = self.start()
        app.key('ctrl+r')
        app.answer_file_dialog('Choose a Program', self.folder / 'alone')
        for field, wrong, message in (('Arguments', '"open', 'quote'), ('Folder', '/no/such', '/no/such'),
                                      ('Environment', 'A=b c', '“c” is not of the form NAME=value')):
            app.fill(field, wrong)
            app.click('Run')
            app.see(message)
            app.fill(field, '')
        app.click('Run')
        app.see('static')
        app.window('Run Program')

    def test_unsaved_results_are_not_replaced(self):
        app = self.start(PROGRAMS / 'orders', 'name', 'quit')
        app.row('Leak tree', 'lose_name')
        app.key('ctrl+o')
        app.answer_file_dialog('Open Capture', self.capture())
        app.window('memory.leakscope')
        app.key('ctrl+w')
        app.window('orders')
        app.row('Leak tree', 'lose_name')

    def drop(self, path, title):
        app = self.start()
        target = app.window('Leakscope')
        source = self.start(path.as_uri(), program=PROGRAMS / 'drag-source')

        # A drag is lost if the button is let go before the two windows have agreed on it.
        def drag():
            source.point(source.find('push button', 'File'))
            xdotool('mousedown', 1)
            for step in range(1, 10):
                app.point(target, x=step / 10, y=0.9)
            xdotool('mouseup', 1)
            return any(title in window.get_name() + app.text(window) for window in children(app.root))
        app.wait(drag, 'the drop')

    def test_a_dropped_capture_opens(self):
        self.drop(self.capture(), 'memory.leakscope')

    def dump_core(self):
        """Of a program that has lost ten objects of the class Guest."""
        if Path('/proc/sys/kernel/core_pattern').read_text() != 'core\n':
            self.skipTest('The kernel does not dump cores into the working folder')
        program = PROGRAMS.parent / 'unrecorded' / 'programs' / 'guests'
        with subprocess.Popen(['prlimit', '--core=unlimited', program], cwd=self.folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGABRT)
            process.wait()
        return next(self.folder.glob('core*'))

    def test_a_core_file_opens_on_its_leaks(self):
        app = self.start()
        app.click('Open Capture…')
        app.answer_file_dialog('Open Capture', self.dump_core())
        app.row('Leak tree', 'Guest')
        app.see('an old pointer in one may hide a leak')
        app.see('led by 10 × Guest')
        app.see('No stack')
        self.assertIsNone(app.peek('push button', 'Find Where It Was Lost'))

    def test_a_dropped_core_file_that_is_cut_is_refused(self):
        core = self.dump_core()
        os.truncate(core, 50000)
        self.drop(core, 'cut short')

    def test_a_window_without_a_run_is_checked_like_any_process(self):
        app = self.start()
        app.window('Leakscope')
        check = subprocess.run([CLI, 'check', str(app.process.pid)], capture_output=True, text=True,
                               timeout=120)
        self.assertRegex(check.stdout + check.stderr, 'It was not recorded|Cannot check process')

    def test_a_dropped_program_is_not_run_unasked(self):
        self.drop(PROGRAMS / 'orders', 'Run Program')

    def test_the_size_is_remembered(self):
        app = self.start()
        xdotool('getactivewindow', 'windowsize', '--sync', 1060, 640)
        frame = children(app.root)[0]
        app.wait(lambda: frame.get_size().x < 1100)
        size = xdotool('getactivewindow', 'getwindowgeometry').split()[-1]
        app.key('ctrl+q')
        app.wait_for_exit()
        self.start()
        wait_for(lambda: xdotool('getactivewindow', 'getwindowgeometry').split()[-1] == size, 'the same size')

    def test_shortcuts_and_about(self):
        app = self.start()
        for _ in range(2):
            app.key('ctrl+question')
            app.see('Check for leaks')
            app.window('Shortcuts')
            app.key('Escape')
            app.window('Leakscope')
        app.key('F10')
        app.click('About Leakscope')
        app.window('About Leakscope')
        app.key('Escape')
        app.see_no('warranty')
        app.key('ctrl+q')
        self.assertEqual(app.wait_for_exit(), 0)


main()
