"""Find Where It Was Lost, on a real program."""

import itertools
import json
import re
import shutil
import subprocess

from driver import BUILD, PROGRAMS, WindowTest, is_alive, line_of, main, wait_for

ORDERS = PROGRAMS / 'orders'
CLI = BUILD / 'app' / 'cli' / 'leakscope-cli'
FIND = 'Find Where It Was Lost'


class Explain(WindowTest):
    def waiting(self):
        app = self.start(ORDERS)
        app.order('name', 1)
        app.click('Check for Leaks')
        app.find('push button', FIND)
        self.assertIsNone(app.peek('radio button', 'Lost At'))
        app.click(FIND)
        app.see('Waiting for the leak in lose_name')
        return app

    def see_answer(self, app):
        app.row('Explanation', 'dropped', 'overwritten', f'orders.c:{line_of("the name is lost")}')
        app.wait(lambda: 'the name is lost' in app.source_line())

    def test_in_a_running_program(self):
        app = self.waiting()
        numbers = itertools.count(2)
        app.wait(lambda: app.peek('table', 'Explanation') or app.order('name', next(numbers)))
        self.see_answer(app)
        app.see_no('Waiting for the leak')
        app.select('Explanation', 'allocated')
        app.wait(lambda: 'malloc(3000)' in app.source_line())

    def test_waiting_can_be_cancelled(self):
        app = self.waiting()
        app.click('Cancel')
        app.see('did not happen again')
        app.wait(lambda: app.is_enabled(FIND))
        app.order('ring', 2)

    def test_an_ended_program_is_run_again_and_the_answer_is_saved(self):
        app = self.start(ORDERS, 'name', 'quit')
        first = app.program_pid()
        app.see('exited with status 0')
        app.click(FIND)
        app.see(f'{ORDERS} name quit')
        app.click('Run')
        self.see_answer(app)
        app.program_pid(other_than=first)

        app.window('Leakscope')
        app.key('ctrl+s')
        app.answer_file_dialog('Save', self.folder / 'run.json')
        wait_for((self.folder / 'run.json').exists, 'the report')
        process = json.loads((self.folder / 'run.json').read_text())['processes'][0]
        self.assertEqual(process['pid'], first)
        self.assertEqual(process['checks'][-1]['leaks'][0]['lost_at']['holder'], 'last')

    def record(self, *command):
        subprocess.run([CLI, 'run', '-o', 'run.leakscope', '--', *command], cwd=self.folder,
                       stdin=subprocess.DEVNULL, capture_output=True)

    def test_a_capture_runs_its_command_only_when_told_to(self):
        self.record(ORDERS, 'name')
        app = self.start('run.leakscope')
        app.click(FIND)
        app.window('Run the program again?')
        app.key('Return')
        app.see_no('Run the program again?')
        self.assertIsNone(app.peek('terminal', re.compile('')))
        app.click(FIND)
        app.click('Run')
        self.see_answer(app)
        app.click('Stop the Program')
        app.see_no('still running')

    def close(self, app):
        app.window('Leakscope')
        app.select('Leak tree', 'lose_name')
        app.key('ctrl+w')
        app.click('Close Without Saving')
        self.assertEqual(app.wait_for_exit(), 0)

    def test_closing_ends_the_wait(self):
        self.close(self.waiting())

    def test_closing_stops_the_program_that_was_run_again(self):
        self.record(ORDERS, 'name')
        app = self.start('run.leakscope')
        app.click(FIND)
        app.click('Run')
        pid = app.program_pid()
        self.close(app)
        wait_for(lambda: not is_alive(pid), 'the program to end')

    def test_a_rebuilt_program_is_refused(self):
        shutil.copy(ORDERS, self.folder)
        self.record('./orders', 'name')
        shutil.copy(PROGRAMS / 'hoard', self.folder / 'orders')
        app = self.start('run.leakscope')
        app.click(FIND)
        app.see('has been rebuilt')

    def test_a_growing_row_shows_its_reference(self):
        subprocess.run([PROGRAMS / 'make-capture', 'memory', self.folder / 'run.leakscope', 'explained'],
                       check=True)
        app = self.start('run.leakscope')
        app.select('Explanation', 'held', 'add_header')
        app.see('http.c:62')
        app.click('Growth')
        app.see('never released: the reference from entry_ref')


main()
