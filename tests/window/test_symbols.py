"""Programs without symbols, and Download Symbols. The servers are reached on loopback."""

import json
import pathlib
import re
import socket
import subprocess

from driver import WindowTest, main, wait_for

SOURCES = pathlib.Path(__file__).resolve().parent.parent / 'names' / 'programs'
DOWNLOAD = 'Download Symbols'


class Symbols(WindowTest):
    def use_address_of(self, listener):
        port = listener.getsockname()[1]
        self.environment.pop('DEBUGINFOD_CACHE_PATH', None)
        self.environment.update(DEBUGINFOD_URLS=f'http://127.0.0.1:{port}', no_proxy='127.0.0.1')
        return port

    def publish(self):
        with socket.create_server(('127.0.0.1', 0)) as listener:
            port = self.use_address_of(listener)
        server = self.enterContext(
            subprocess.Popen([SOURCES / 'publish.sh', str(port)], cwd=self.folder, env=self.environment))
        self.addCleanup(server.kill)
        wait_for((self.folder / 'ready').exists, 'the server')

    def start_with_silent_server(self, *flags):
        listener = self.enterContext(socket.create_server(('127.0.0.1', 0)))
        self.use_address_of(listener)
        subprocess.check_call(['gcc', *flags, SOURCES / 'shipped.c', '-o', self.folder / 'shipped'])
        app = self.start('./shipped', 'wait')
        app.click('Check for Leaks')
        app.find('push button', re.compile('^Download '))
        listener.setblocking(False)
        self.assertRaises(BlockingIOError, listener.accept)
        return app

    def test_a_running_program_gets_names_and_source_and_they_are_saved(self):
        self.publish()
        app = self.start('./shipped', 'wait')
        app.click('Check for Leaks')
        app.see('No debug information')

        def stack_height():
            return app.find(('table', 'tree table'), 'Stack').get_extents(0).height
        without_source = stack_height()
        app.click(DOWNLOAD)
        app.wait(lambda: '@allocated' in app.source_line())
        app.row('Stack', 'relabel')
        app.see_no('This file has changed')
        app.wait(lambda: stack_height() < without_source * 2 / 3)

        app.window('Leakscope')
        app.key('ctrl+s')
        app.answer_file_dialog('Save', self.folder / 'run.json')
        wait_for((self.folder / 'run.json').exists, 'the report')
        report = json.loads((self.folder / 'run.json').read_text())
        self.assertEqual(report['processes'][0]['checks'][-1]['leaks'][0]['site']['function'], 'relabel')

    def test_the_option_needs_no_click(self):
        self.publish()
        app = self.start('--debuginfod', './shipped')
        app.wait(lambda: '@allocated' in app.source_line())

    def test_a_silent_server_holds_nothing_up(self):
        app = self.start_with_silent_server('-s')
        app.click(DOWNLOAD)
        app.see('Downloading the symbols of shipped')
        app.click('Check for Leaks')
        app.wait(lambda: app.is_enabled('Check for Leaks'))
        app.click('Stop Downloading')
        app.wait(lambda: app.is_enabled(DOWNLOAD))
        app.see_no('Downloading the symbols')

    def test_the_download_of_a_source_can_be_cancelled(self):
        app = self.start_with_silent_server(f'-fdebug-prefix-map={SOURCES}=/usr/src/leakscope-shipped', '-g')
        app.click('Download Source')
        app.see('Downloading the source file')
        app.click('Cancel')
        app.see('Source file not found')

    def test_the_package_is_named_and_a_server_is_asked_for(self):
        self.environment.pop('DEBUGINFOD_URLS', None)
        app = self.start('/usr/bin/perl', '-e', '@all = 1..100000')
        app.click('Heap')
        # Only apt's lists tell that Perl has a package of its own.
        app.wait(lambda: re.search('Install the package perl-(debug|base-dbgsym)', app.text()))
        app.click(DOWNLOAD)
        app.see('DEBUGINFOD_URLS')


if __name__ == '__main__':
    main()
