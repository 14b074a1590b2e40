"""The Timeline, Map, Growth and Compare pages."""

import subprocess

from desktop import xdotool
from driver import BUILD, main
from views import ViewTest, expect_description, expect_functions, expect_selected, focus_drawing, search


class Timeline(ViewTest):
    def test_keys_select_a_span(self):
        app = self.open_sample('Timeline')
        app.see('Still live: 16.0 MB')
        chart = focus_drawing(app, 'Memory over time')
        expect_description(app, chart, 'at 1.0 s', pressing='Home')
        app.key(*['Right'] * 9, *['shift+Right'] * 10)
        app.see('Allocated from 10.0 s to 20.0 s and still live: 2.7 MB')
        expect_selected(app, 'Still live', '2.0 MB', 'entry_new')
        expect_description(app, chart, 'A check found')
        app.key('Escape')
        app.see('Still live: 16.0 MB')

    def test_dragging_selects_a_span_of_resident_memory(self):
        app = self.open_sample('Timeline')
        chart = focus_drawing(app, 'Memory over time')
        expect_description(app, chart, 'at 1.0 s', pressing='Home')
        app.point(chart, 0.01)
        xdotool('mousedown', 1)
        app.point(chart, 0.99)
        xdotool('mouseup', 1)
        app.see('Allocated from 1.0 s to 1:00')
        app.click('Resident Memory')
        app.see('Threads: 2 live, 2 in all. Stored stacks: 13')
        app.row('Resident parts', '1.8 MB\t+1.8 MB', 'Kept by the allocator')

    def test_a_span_lists_only_its_own_blocks(self):
        app = self.run_hoard('Timeline', 'barrel')
        app.row('Still live', 'fill_barrel')
        chart = focus_drawing(app, 'Memory over time')
        expect_description(app, chart, '120.0 kB at', pressing='End')
        app.order('jars', 2)
        app.row('Still live', '100.0 kB', 'fill_jars')
        focus_drawing(app, 'Memory over time')
        expect_description(app, chart, '220.0 kB at', pressing='shift+End')
        app.see('and still live: 100.0 kB in 100 blocks')
        app.wait(lambda: 'fill_barrel' not in str(app.rows('Still live')))
        app.row('Still live', '100.0%', 'fill_jars')


class Map(ViewTest):
    def test_it_opens_on_a_leak_and_zooms(self):
        app = self.open_sample('Map')
        app.see('17.2 MB used · 5.2 MB free between blocks (23.1%) · 1.0 MB lost')
        picture = focus_drawing(app, 'Map of the heap')
        expect_description(app, picture, '12.0 kB lost, the largest from parse_header (http.c:118)')
        self.assertFalse(app.is_enabled('Zoom Out'))
        app.key('plus', 'plus', 'Home')
        expect_description(app, picture, 'entry_new (cache.c:19), at 0x555500000000')
        app.key(*['Right'] * 9)
        expect_description(app, picture, '4.1 kB free at 0x555500009000')
        app.see('Nothing selected')
        app.click('Show All')
        app.wait(lambda: not app.is_enabled('Zoom Out'))

    def test_who_holds_a_block(self):
        app = self.run_hoard('Map', 'barrel', 'jars')
        app.see('120.0 kB from fill_barrel (hoard.c:26)')
        app.click('Who Holds This?')
        app.click('Find the Holders')
        app.see('The holders of the block at 0x')
        self.assertIn('barrel', app.text().splitlines())

    def test_empty_states(self):
        app = self.open_sample('Map', kind='2')
        app.see('No live blocks to map')
        app.click('Timeline')
        app.see('Too brief for a timeline')
        app.click('Growth')
        app.see('No growth was seen')
        app.click('Retained Size')
        app.see('No holders are known')


class Growth(ViewTest):
    def test_a_capture(self):
        app = self.open_sample('Growth')
        app.select('Growing sites', '+8.0 MB\t+15,000\t200.0 kB/s',
                   'struct entry entry_new (cache.c:19), held by cache')
        app.see('1 block from cache_new (cache.c:28)')
        app.key('Right')
        app.row('Growing sites', '+3.0 MB\t+25,000', 'parse_value')
        self.assertFalse(app.is_enabled('Mark'))
        app.click('Retained Size')
        app.select('Retained sizes', '3.0 MB', 'stack of thread 4001')
        app.key('Right')
        app.select('Retained sizes', 'parse_value')
        app.see('json.c:66')

    def test_mark_repeat_and_compare(self):
        app = self.run_hoard('Growth', 'barrel', 'jars')
        app.click('Set a Mark')
        app.see('The mark is set')
        app.order('rinse', 3)
        app.click('Compare with Mark')
        app.see('Nothing has grown since the mark')
        app.order('jars', 4)
        app.order('jars', 5)
        app.click('Compare with Mark')
        app.row('Growing sites', '+200.0 kB\t+200', 'struct Jar fill_jars (hoard.c:18), held by shelf')
        app.see('200.0 kB in 1 finding since the mark')
        app.click('Retained Size')
        app.row('Retained sizes', '300.0 kB', 'shelf')


class Compare(ViewTest):
    def compare(self, app, path):
        app.key('ctrl+d')
        app.click('Choose a Capture…')
        app.answer_file_dialog('Open Capture', path)

    def test_with_a_capture(self):
        app = self.open_sample('Heap')
        self.compare(app, self.make_capture('3'))
        app.row('Changes in lost memory', 'New\t+96.0 kB', 'load_config')
        app.see('128 bytes → 19.8 MB')
        app.click('Peak and Allocations')
        app.select('Changes at each site', '−64 bytes\t−4', 'left')
        app.see('tree.c:')
        search(app, 'cache_insert')
        expect_functions(app, 'Changes at each site', 'entry_new')

    def test_names_are_short(self):
        self.write('a.cpp', 'void *fill(int, long) { return new int; }\nint main() { fill(1, 2); }\n')
        subprocess.check_call(['g++', '-g', 'a.cpp'], cwd=self.folder)
        subprocess.run([BUILD / 'app/cli/leakscope-cli', 'run', '--output', 'a.leakscope', './a.out'],
                       cwd=self.folder, capture_output=True, check=False)
        app = self.open_sample('Heap')
        self.compare(app, self.folder / 'a.leakscope')
        app.see('From a.leakscope')
        app.click('Swap')
        for view, table in ('Lost Memory', 'in lost memory'), ('Peak and Allocations', 'at each site'):
            app.click(view)
            app.row(f'Changes {table}', 'fill', 'a.cpp:1')
            self.assertNotIn('fill(', str(app.rows(f'Changes {table}')))

    def test_captures_that_cannot_be_compared(self):
        app = self.open_sample('Heap')
        self.compare(app, self.make_capture('time'))
        app.see('These runs cannot be compared')
        self.compare(app, self.write('notes.leakscope', 'no capture'))
        app.window('Could not open the capture')

    def test_with_a_kept_run(self):
        app = self.run_hoard('Heap', 'jars')
        app.row('Functions', '100.0 kB', 'fill_jars')
        app.key('ctrl+d')
        app.click('Keep This Run')
        app.see('Leaks cannot be compared yet')
        app.click('Peak and Allocations')
        app.order('jars', 2)
        app.row('Changes at each site', '+100.0 kB\t+100\t+100.0 kB', 'fill_jars')
        app.click('Swap')
        app.row('Changes at each site', '−100.0 kB\t−100', 'fill_jars')

    def test_live_objects(self):
        app = self.run_hoard('Leaks', 'jars')
        app.click('Check for Leaks')
        app.see('Check 1')
        app.key('ctrl+d')
        app.click('Keep This Run')
        app.click('Live Objects')
        app.see('Both runs have the same live objects')
        app.order('jars', 2)
        app.click('Check for Leaks')
        app.see('Check 2')
        app.click('Compare')
        app.row('Changes in live objects', '+100.0 kB\t+100\t100\t200', 'struct Jar')


main()
