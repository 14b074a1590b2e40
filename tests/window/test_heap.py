"""The Heap page."""

from driver import main
from views import ViewTest, expect_description, expect_functions, expect_selected, focus_drawing, pick, search


class Captured(ViewTest):
    def test_functions_lead_to_their_callers_and_callees(self):
        app = self.open_sample('Heap')
        app.see('19.8 MB in all')
        expect_selected(app, 'Functions', '12.0 MB\t60.6%\t12.0 MB\tentry_new')
        app.select('Functions', 'handle_request')
        expect_functions(app, 'Callees', 'cache_insert', 'format_reply', 'parse_header')
        app.select('Callers', '16.0 MB', 'serve')
        app.key('Return')
        expect_selected(app, 'Functions', '19.1 MB', 'serve')
        expect_functions(app, 'Callers', 'main')

    def test_columns_sort_both_ways(self):
        app = self.open_sample('Heap')
        header = app.find('tree table', 'Functions').get_column_header(3)
        header.do_action(0)
        app.wait(lambda: app.rows('Functions')[0][3].startswith('__libc_start_main'))
        header.do_action(0)
        app.wait(lambda: app.rows('Functions')[0][3].startswith('serve'))

    def test_measures(self):
        app = self.open_sample('Heap')
        pick(app.find('combo box', 'Measure'), 'Temporary')
        expect_selected(app, 'Functions', '150,000\t100.0%\t150,000\tformat_reply')
        pick(app.find('combo box', 'Measure'), 'apped')
        expect_selected(app, 'Functions', '2.1 MB', 'arena_grow')
        self.assertIsNone(app.peek('radio button', 'Who Holds This?'))

    def test_search_thread_and_folding(self):
        app = self.open_sample('Heap')
        search(app, 'JSON.c')
        expect_functions(app, 'Functions', 'parse_value', 'parse_array')
        app.see('3.1 MB of 19.8 MB')
        app.click('Filter')
        pick(app.labelled('Thread'), 'worker')
        app.see('600.0 kB of 19.8 MB')
        pick(app.labelled('Search in'), 'Modules')
        app.see('No stack matches')

        app = self.open_sample('Heap', 'Bottom Up')
        app.row('Bottom-up tree', 'FcInit')
        app.click('Filter')
        app.click('Fold system libraries')
        app.row('Bottom-up tree', '3.0 kB', 'main')

    def test_trees_open_on_demand(self):
        app = self.open_sample('Heap', 'Top Down')
        app.row('Top-down tree', '12.0 MB\t60.6%\t12.0 MB\tentry_new')
        app.select('Top-down tree', 'load_config')
        app.key('Right')
        app.select('Top-down tree', '90.0 kB', 'add_option')
        app.see('config.c:21')

        app.click('Bottom Up')
        app.select('Bottom-up tree', 'parse_header')
        app.key('Right')
        app.select('Bottom-up tree', '100.0 kB', 'handle_upgrade')
        expect_selected(app, 'Stack', 'handle_upgrade', 'server.c:95')

    def test_flame_graph(self):
        app = self.open_sample('Heap', 'Flame Graph')
        flame = focus_drawing(app, 'Flame graph')
        expect_description(app, flame, 'All · 19.8 MB')
        app.key(*['Down'] * 5)
        expect_description(app, flame, 'handle_request · server.c:81 · 16.0 MB (80.8%)')
        app.key('Right', 'Return')
        app.wait(lambda: app.is_enabled('Show All'))
        app.key('Left', 'Down')
        expect_description(app, flame, 'parse_header · http.c:118 · 100.0 kB')
        app.point(flame, 0.5, 0.01, button=1)
        expect_description(app, flame, 'All · 19.8 MB')
        app.key('Home')
        app.wait(lambda: not app.is_enabled('Show All'))
        search(app, 'parse_header')
        app.see('1.1 MB of 19.8 MB')

    def test_sizes_and_holders(self):
        app = self.open_sample('Heap', 'Who Holds This?')
        app.see('12 blocks from entry_new (cache.c:19)')
        app.find('list item', '1 block from cache_new (cache.c:28)').grab_focus()
        app.key('Return')
        app.wait(lambda: 'cache.c:28' in app.text().splitlines())
        app.click('Sizes')
        app.row('Block sizes', '128 to 255\t60,000\t12.0 MB\t60,000\t12.0 MB')

    def test_types_show_their_change_and_a_stack(self):
        app = self.open_sample('Heap', 'Types')
        app.see('At check 3, against check 1')
        expect_selected(app, 'Types', '12.0 MB\t60,000\t+40,000\t+8.0 MB\tstruct entry')
        app.see('cache.c:19')
        app.row('Types', '1.0 MB\t2500\t+1000\t+400.0 kB\tUnknown type')
        search(app, 'config<')
        expect_functions(app, 'Types', 'Config<int>')

    def test_a_time_profile_shows_time(self):
        app = self.open_sample(kind='cycles')
        expect_selected(app, 'Functions', '6.0 s', '%', 'entry_new')
        self.assertIsNone(app.peek('radio button', 'Sizes'))
        self.assertIsNone(app.peek('radio button', 'Types'))

    def test_an_access_profile_opens_on_its_verdicts(self):
        app = self.open_sample(kind='access')
        app.see('Every load and store')
        app.row('Use of each site', 'never touched\t524.3 kB\t0', 'cache_new')
        app.select('Use of each site', 'cold\t12.0 MB\t60,000\t0.005', 'entry_new')
        app.see('cache.c:19')


class Live(ViewTest):
    def test_a_tree_keeps_its_place_while_it_changes(self):
        app = self.run_hoard('Heap', 'barrel', 'jars')
        app.click('Bottom Up')
        app.select('Bottom-up tree', '100.0 kB', 'fill_jars')
        app.wait(lambda: 'a jar' in app.source_line())
        app.key('Right')
        app.select('Bottom-up tree', '100.0 kB', 'obey')
        app.order('jars', 3)
        expect_selected(app, 'Bottom-up tree', '200.0 kB', 'obey')
        self.assertEqual([row[2].split()[0] for row in app.rows('Bottom-up tree')][:3],
                         ['fill_jars', 'obey', 'main'])

    def test_the_flame_graph_keeps_its_zoom(self):
        app = self.run_hoard('Heap', 'barrel')
        app.click('Flame Graph')
        flame = focus_drawing(app, 'Flame graph')
        expect_description(app, flame, '120.0 kB')
        app.key(*['Down'] * 9, 'Return')
        app.wait(lambda: app.is_enabled('Show All'))
        app.order('jars', 2)
        app.order('jars', 3)
        app.see('320.0 kB in all')
        expect_description(app, flame, 'fill_barrel · hoard.c:26 · 120.0 kB (37.5%)')
        self.assertTrue(app.is_enabled('Show All'))

    def test_types_are_found_on_request(self):
        app = self.run_hoard('Heap', 'jars')
        app.click('Types')
        app.click('Find the Types')
        app.see('At check 1')
        app.row('Types', '100.0 kB\t100\tstruct Jar')

    def test_holders_are_found_on_request(self):
        app = self.run_hoard('Heap', 'rinse')
        app.see('Nothing by this measure')
        app.order('jars', 2)
        app.click('Who Holds This?')
        app.click('Find the Holders')
        app.see('shelf')


main()
