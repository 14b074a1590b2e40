"""Starting, checking, stopping and closing, with a real program."""

import json
import os
import re
import subprocess

from driver import BUILD, LEAKSCOPE, PROGRAMS, WindowTest, has_state, is_alive, line_of, main, wait_for

ORDERS = PROGRAMS / 'orders'


def signal_sets(status):
    """Without signals 32 and 33, which are the C library's own."""
    return [int(line.split()[1], 16) & ~(3 << 31) for line in status.splitlines()]


class Running(WindowTest):
    def test_from_the_file_dialog_to_a_saved_report(self):
        app = self.start()
        app.click('Run Program…')
        app.answer_file_dialog('Choose a Program', ORDERS)
        app.window('Run Program')
        app.fill('Arguments', 'name "ring" name')
        app.click('Run')
        app.see('done 3')
        app.see('Not checked yet')
        app.click('Check for Leaks')

        app.row('Leak tree', 'lose_ring')
        line = line_of('the name')
        self.assertEqual(app.rows('Leak tree'), [
            [f'lose_name orders.c:{line}', '6.0 kB', '2'],
            [f'lose_ring orders.c:{line_of("the ring")}', '80 bytes', '2'],
        ])
        app.see(f'orders.c:{line}\nallocated here')
        app.wait(lambda: 'the name' in app.source_line(), 'the line to be marked')
        app.see('stopped 1 thread')

        app.click('Save')
        app.answer_file_dialog('Save Results', self.folder / 'report.json')
        app.see('Saved “report.json”.')
        process, = json.loads((self.folder / 'report.json').read_text())['processes']
        self.assertEqual(process['command'], [str(ORDERS), 'name', 'ring', 'name'])
        check, = process['checks']
        self.assertEqual(check['totals']['lost'], {'bytes': 6032, 'blocks': 3})
        self.assertEqual(check['totals']['indirect'], {'bytes': 48, 'blocks': 1})
        site = check['leaks'][0]['site']
        self.assertEqual((site['function'], os.path.basename(site['file']), site['line']),
                         ('lose_name', 'orders.c', line))

    def test_the_folder_and_environment_reach_the_program(self):
        (self.folder / 'a place').mkdir()
        app = self.start()
        app.click('Run Program…')
        app.window('Choose a Program')
        app.key('Escape')
        app.window('Run Program')
        app.fill('Program', 'sh')
        app.fill('Arguments', '''-c 'echo "[$FRUIT] [$(basename "$PWD")]"' ''')
        app.fill('Folder', '~/a place')
        app.fill('Environment', 'FRUIT="ripe pear"')
        app.click('Run')
        app.see('[ripe pear] [a place]')

    def test_nothing_of_the_window_reaches_the_program(self):
        script = ('env -0 >env; grep "^Sig[BI]" /proc/self/status >signals; ls -l /proc/self/fd >files; '
                  'echo over')
        self.start('--no-follow-fork', '--no-follow-exec', 'sh', '-c', script).see('over\n')
        seen = dict(pair.split('=', 1) for pair in (self.folder / 'env').read_text().split('\0') if pair)
        added = {name for name in seen if seen[name] != self.environment.get(name)}
        ours = {name for name in added if name.startswith('LEAKSCOPE_')}
        allowed = {'TERM', 'LD_PRELOAD', 'G_SLICE', 'PYTHONMALLOC', 'PWD', 'SHLVL', '_'}
        self.assertLessEqual(added - ours, allowed)
        alone = subprocess.check_output(['grep', '^Sig[BI]', '/proc/self/status'], text=True)
        self.assertEqual(signal_sets((self.folder / 'signals').read_text()), signal_sets(alone))
        for foreign in 'ptmx', 'inotify':
            self.assertNotIn(foreign, (self.folder / 'files').read_text())

    def test_the_terminal_takes_typing_and_control_keys(self):
        app = self.start(ORDERS)
        app.see('pid')
        app.point(app.find('terminal', 'Program’s terminal'), button=1)
        app.type('nonsense')
        app.key('ctrl+w')
        app.type('name\n')
        app.see('done 1: name')
        app.key('ctrl+c')
        app.see('killed by SIGINT')
        app.row('Leak tree', 'lose_name', '3.0 kB')
        app.wait(lambda: not app.is_enabled('Stop'))
        app.key('ctrl+f')
        app.find('text', 'Search text')
        app.key('F9')
        app.see_no('done 1')

    def test_stop_checks_first_and_run_again_starts_afresh(self):
        app = self.start(ORDERS, 'name')
        app.see('done 1')
        first = app.program_pid()
        app.click('Stop')
        app.see('killed by SIGTERM')
        app.row('Leak tree', 'lose_name', '3.0 kB')
        app.wait(lambda: not app.is_enabled('Stop') and not app.is_enabled('Check for Leaks'))

        app.click('Run Again')
        app.see('Not checked yet')
        second = app.program_pid(other_than=first)
        app.key('F5')
        app.program_pid(other_than=second)
        self.assertFalse(is_alive(second))

    def test_the_run_that_was_replaced_can_be_brought_back(self):
        app = self.start(ORDERS)
        first = app.program_pid()
        app.order('name', 1)
        app.click('Run Again')
        app.program_pid(other_than=first)
        app.see('Not checked yet')
        app.click('Run another program')
        app.click('Show the Previous Run')
        app.window('Previous Run')
        app.row('Leak tree', 'lose_name', '3.0 kB')
        app.key('ctrl+s')
        app.answer_file_dialog('Save Results', self.folder / 'previous.txt')
        app.see('Saved')
        self.assertIn('lose_name', (self.folder / 'previous.txt').read_text())

    def test_closing_asks_and_stops_the_program(self):
        app = self.start(ORDERS)
        pid = app.program_pid()
        app.key('ctrl+q')
        app.window('The program is still running')
        app.click('Cancel')
        app.window('orders')
        self.assertTrue(is_alive(pid))
        app.key('ctrl+q')
        app.click('Close Without Saving')
        self.assertEqual(app.wait_for_exit(), 0)
        wait_for(lambda: not is_alive(pid), 'the program to end')

    def test_closing_can_save_a_capture_that_opens_again(self):
        app = self.start(ORDERS, 'name', 'quit')
        app.row('Leak tree', 'lose_name')
        app.key('ctrl+w')
        app.window('Save the results before closing?')
        app.click('Save…')
        app.answer_file_dialog('Save Results', self.folder / 'kept.leakscope')
        self.assertEqual(app.wait_for_exit(), 0)

        app = self.start('kept.leakscope')
        app.row('Leak tree', 'lose_name', '3.0 kB')
        app.key('ctrl+w')
        self.assertEqual(app.wait_for_exit(), 0)

    def test_a_failed_save_keeps_the_window_and_a_good_one_frees_it(self):
        app = self.start(ORDERS, 'name', 'quit')
        app.see('exited with status 0')
        app.key('ctrl+w')
        app.click('Save…')
        app.answer_file_dialog('Save Results', '/proc/report.txt')
        app.window('Could not save')
        app.click('OK')
        app.click('Save')
        app.answer_file_dialog('Save Results', self.folder / 'report.txt')
        app.see('Saved')
        app.window('orders')
        app.key('ctrl+w')
        self.assertEqual(app.wait_for_exit(), 0)

    def test_recent_programs_are_remembered(self):
        self.start(ORDERS, 'ring', 'quit').row('Leak tree', 'lose_ring')
        wait_for(lambda: self.setting('recent-programs').startswith('[('), 'the list to be stored')
        app = self.start()
        app.point(app.find('list item', 'orders ring quit'), x=0.1, button=1)
        app.row('Leak tree', 'lose_ring')

    def test_leak_checks_can_be_turned_off_and_stay_off(self):
        def expect_no_checks(app):
            app.see('done 1: ring')
            app.click('Map')
            app.see('free between blocks')
            self.assertNotIn('hold back', app.text())
            self.assertIsNone(app.peek('radio button', 'Leaks'))

        app = self.start()
        app.click('Run Program…')
        app.answer_file_dialog('Choose a Program', ORDERS)
        app.window('Run Program')
        app.fill('Arguments', 'ring')
        self.assertTrue(has_state(app.find('check box', 'Check for leaks'), 'checked'))
        app.click('Check for leaks')
        app.wait(lambda: not has_state(app.find('spin button', re.compile('')), 'sensitive'), 'no schedule')
        app.click('Run')
        expect_no_checks(app)

        wait_for(lambda: self.setting('recent-programs').endswith('false)]'), 'the list to be stored')
        app = self.start()
        app.point(app.find('list item', 'orders ring'), x=0.1, button=1)
        expect_no_checks(app)

    def test_a_process_can_be_chosen_stopped_or_detached(self):
        app = self.start('sh', '-c', f'exec 3<&0; "{ORDERS}" name <&3 & "{ORDERS}" ring <&3 & wait')
        app.see('done 1: name')
        app.see('done 1: ring')
        app.click('Processes')
        app.select('Process list', 'orders ring\trunning')
        app.click('Stop Process')
        app.row('Process list', 'orders ring\tkilled by SIGTERM', '80 bytes')
        app.row('Leak tree', 'lose_ring')

        app.select('Process list', 'orders name\trunning')
        app.click('Detach')
        pid = int(app.row('Process list', 'orders name\tdetached').get_name())
        app.see('detached before the first check')
        self.assertTrue(is_alive(pid))

    def test_a_wrapper_script_gives_way_to_what_it_starts(self):
        self.write('wrapper', '#!/bin/sh\nperl -e \'$x = "a" x 9e6; sleep\'\nexit\n').chmod(0o755)
        app = self.start('./wrapper')
        app.wait(lambda: 'MB in' in app.text(), 'the heap of perl')
        app.click('Stop')
        app.see('killed by SIGTERM')

    def test_the_command_line_can_ask_for_a_check(self):
        app = self.start(ORDERS, 'name')
        app.see('done 1')
        command = [BUILD / 'app' / 'cli' / 'leakscope-cli', 'check', str(app.program_pid())]
        answer = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        self.assertIn('lose_name', answer.stdout + answer.stderr)
        app.row('Leak tree', 'lose_name')

    def test_pausing_and_resetting_spoil_no_check(self):
        app = self.start(ORDERS, 'name')
        app.see('done 1')
        app.click('Menu')
        app.click('Pause the Profile')
        app.see('profile paused')
        app.click('Reset the Counters')
        app.see('start again from here')
        app.order('name', 2)
        app.click('Check for Leaks')
        app.row('Leak tree', 'lose_name', '6.0 kB')

    def test_a_sampled_profile_has_no_leak_pages(self):
        app = self.start('--profile', 'time', ORDERS)
        app.find('radio button', 'Wall-Clock Time')
        app.see('samples')
        self.assertIsNone(app.peek('radio button', 'Leaks'))
        self.assertIsNone(app.peek('push button', 'Check for Leaks'))
        app.click('Run another program')
        app.click('Run Program…')
        app.window('Run Program')
        self.assertIn('Wall-clock', app.labelled('Record').get_name())
        app.see('Samples per second')

    def test_options_need_no_display(self):
        def run(*arguments):
            environment = {name: value for name, value in self.environment.items() if name != 'DISPLAY'}
            return subprocess.run([LEAKSCOPE, *arguments], env=environment, capture_output=True, text=True)
        self.assertIn('--suppressions', run('--help').stdout)
        self.assertRegex(run('--version').stdout, r'^leakscope \d')
        for arguments, message in (['--profile', 'heat'], 'cycles'), (['true'], 'leakscope-cli run'):
            result = run(*arguments)
            self.assertEqual(result.returncode, 125)
            self.assertIn(message, result.stderr)


main()
