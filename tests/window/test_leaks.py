"""The Leaks page, on a real program."""

import os
import subprocess

from driver import PROGRAMS, SOURCES, WindowTest, has_state, line_of, main, wait_for

ORDERS = PROGRAMS / 'orders'


def names(app):
    return [row[0].split()[0] for row in app.rows('Leak tree')]


class Leaks(WindowTest):
    def checked(self, *orders):
        app = self.start(ORDERS, *orders)
        app.see(f'done {len(orders)}')
        app.click('Check for Leaks')
        app.see('Check 1')
        return app

    def test_a_new_check_marks_what_is_new_and_keeps_the_place(self):
        app = self.checked('ring', 'two')
        app.select('Leak tree', 'lose_ring')
        app.key('Right')
        app.select('Leak tree', 'obey')
        app.see('called from here')
        app.order('name', 3)
        app.click('Check for Leaks')
        app.row('Leak tree', 'lose_name', '\tnew')
        self.assertEqual(names(app), ['lose_name', 'lose_two', 'lose_ring', 'obey', 'main'])
        self.assertTrue(has_state(app.row('Leak tree', 'obey'), 'selected'))

    def test_a_leak_is_titled_and_found_by_its_type(self):
        source = SOURCES.parents[1] / 'types' / 'programs' / 'structs.c'
        subprocess.run(['cc', '-g', source, '-o', self.folder / 'structs'], check=True)
        app = self.start(self.folder / 'structs')
        app.see('ready 0')
        app.click('Check for Leaks')
        app.select('Leak tree', '10 × struct item', 'lose_ring')
        app.see('A cycle: item.next')
        app.click('Held By')
        app.see('3 × item.next, from lose_ring')
        app.key('ctrl+f')
        app.fill('Search text', 'STRUCT count')
        app.wait(lambda: app.rows('Leak tree')[0][0].startswith('10 × struct counted'))
        app.see('Each has 3 references left.')

    def test_a_row_steps_through_its_stacks(self):
        app = self.checked('two')
        app.see('1 of 2')
        app.wait(lambda: 'the larger' in app.source_line())
        app.click('Next stack')
        app.see('Lost: 100 bytes in 1 block.')
        app.wait(lambda: 'the smaller' in app.source_line())
        self.assertFalse(app.is_enabled('Next stack'))

    def test_a_block_shows_its_bytes_while_the_program_lives(self):
        app = self.checked('name')
        app.click('Blocks')
        app.row('Blocks', '0x', '3.0 kB')
        app.see('4d 61 72 7a 69 70 61 6e  Marzipan')
        app.click('Who Holds This Block?')
        app.see('Nothing points to it')

    def test_who_holds_a_ring_and_a_possible_leak(self):
        app = self.checked('ring', 'middle')
        app.click('Held By')
        app.see('in a ring')
        app.select('Leak tree', 'Possibly lost')
        app.key('Right')
        app.select('Leak tree', 'keep_middle')
        app.see('shortest chain')
        app.see('cursor')

    def test_search_and_copy(self):
        app = self.checked('name', 'ring')
        app.key('ctrl+f')
        app.fill('Search text', 'no such function')
        app.see('No leak matches')
        app.fill('Search text', 'LOSE_R')
        app.wait(lambda: names(app) == ['lose_ring', 'obey', 'main'])
        app.select('Leak tree', 'lose_ring')
        app.key('ctrl+c')
        paste = ['xclip', '-out', '-selection', 'clipboard']
        text = app.wait(lambda: subprocess.run(paste, capture_output=True, text=True).stdout, 'the clipboard')
        self.assertRegex(text, rf'(?s)lose_ring.*orders\.c:{line_of("the ring")}.*obey.*main')

    def test_a_suppression_is_written_and_heeded(self):
        rules = self.write('mine.supp', 'leak:some_other_function')
        self.setting('suppression-files', str([str(rules)]))
        app = self.start(ORDERS, 'name', 'ring', 'quit')
        app.point(app.row('Leak tree', 'lose_ring'), button=3)
        app.click('Suppress…')
        app.window('Suppress Leak')
        rule = app.text(app.find('text', 'Rules').get_parent())
        app.fill('Rules', '{\n')
        app.click('Suppress')
        app.see('mine.supp:')
        self.assertEqual(rules.read_text(), 'leak:some_other_function')
        app.fill('Rules', rule)
        app.click('Suppress')
        app.see('suppressed from the next run on')
        self.assertEqual(rules.read_text(), 'leak:some_other_function\n' + rule)

        app.click('Run Again')
        app.row('Leak tree', 'Suppressed', '80 bytes')
        self.assertEqual(names(app), ['lose_name', 'Suppressed'])
        app.see('Suppressed: 80 bytes in 2 blocks')

    def test_a_suppression_counts_at_the_next_check(self):
        app = self.checked('name', 'ring')
        app.point(app.row('Leak tree', 'lose_ring'), button=3)
        app.click('Suppress…')
        app.window('Suppress Leak')
        app.click('Suppress')
        app.see('suppressed from the next check on')
        app.click('Check for Leaks')
        app.see('Suppressed: 80 bytes in 2 blocks')
        app.wait(lambda: names(app) == ['lose_name', 'Suppressed'])

    def test_the_first_arrow_key_moves_the_cursor(self):
        app = self.checked('name', 'ring')
        app.point(app.row('Leak tree', 'lose_name'), button=1)
        app.key('Down')
        app.wait(lambda: has_state(app.row('Leak tree', 'lose_ring'), 'selected'))

    def test_a_skipped_function_passes_the_blame_at_once(self):
        app = self.checked('wrapped')
        app.row('Leak tree', 'my_block')
        app.key('ctrl+comma')
        app.window('Preferences')
        app.fill('Functions to skip', '/(/')
        app.click('Add the function')
        app.window('Could not add the function')
        app.click('OK')
        app.fill('Functions to skip', '/^my_/')
        app.click('Add the function')
        app.row('Leak tree', 'lose_wrapped')
        app.click('Remove /^my_/')
        app.row('Leak tree', 'my_block')

    def build_copy(self, name, *flags):
        source = self.write(name, (SOURCES / 'orders.c').read_text())
        subprocess.run(['cc', *flags, source, '-o', self.folder / 'copy'], check=True)
        return source

    def test_the_editor_gets_the_file_and_line_as_arguments(self):
        source = self.build_copy('$(touch oops) "%l".c', '-g')
        editor = self.write('editor', '#!/bin/sh\nprintf "%s\\n" "$@" >part && mv part opened\n')
        editor.chmod(0o755)
        app = self.start('./copy', 'name', 'quit')
        app.see('allocated here')
        app.key('ctrl+comma')
        app.window('Preferences')
        app.fill('Editor command', f'{editor} +%l "--file=%f"')
        app.key('Escape')
        app.window('copy')
        app.point(app.row('Stack', 'lose_name'), button=1, repeat=2)
        wait_for((self.folder / 'opened').exists, 'the editor')
        self.assertEqual((self.folder / 'opened').read_text(), f'+{line_of("the name")}\n--file={source}\n')
        self.assertFalse((self.folder / 'oops').exists())

        editor.unlink()
        app.click('Open in Editor')
        app.window('Could not open the editor')

    def test_a_source_that_moved_and_changed(self):
        source = self.build_copy('old/src/orders.c', '-g')
        built = (self.folder / 'copy').stat().st_mtime
        os.utime(source, (built + 60, built + 60))
        (self.folder / 'old').rename(self.folder / 'new')
        app = self.start('./copy', 'name', 'quit')
        app.see('Source file not found')
        app.click('Add a Source Folder…')
        app.answer_file_dialog('Add a Source Folder', self.folder / 'new')
        app.wait(lambda: 'the name' in app.source_line())
        app.see('This file has changed since the program was built')

    def test_no_debug_information(self):
        self.build_copy('orders.c')
        app = self.start('./copy', 'name', 'quit')
        app.row('Leak tree', 'lose_name copy')
        app.see('Build all of copy with -g')

    def test_a_process_that_was_not_recorded_says_why_on_every_page(self):
        self.build_copy('orders.c', '-static')
        app = self.start('sh', '-c', 'exec ./copy quit')
        app.see('This process could not be checked')
        app.see('statically linked')
        self.assertIsNone(app.peek('radio button', 'Timeline'))
        app.click('Heap')
        app.see('This process was not recorded')
        app.see('statically linked')

    def test_each_way_to_end_has_its_words(self):
        self.start(ORDERS, 'quit').see('No leaks\n')
        app = self.start(ORDERS, 'name', 'crash')
        app.see('The program crashed')
        app.row('Leak tree', 'lose_name')
        app = self.start(ORDERS, 'name', 'vanish')
        app.see('Not checked\n')
        self.assertNotIn('No leaks', app.text())


main()
