"""Leakscope's window under leakscope-cli."""

from driver import BUILD, LEAKSCOPE, PROGRAMS, main
from views import ViewTest, expect_description, expect_functions, focus_drawing, search

CLI = BUILD / 'app' / 'cli' / 'leakscope-cli'
GTKS_OWN_LEAK = '''{
   The file chooser of GTK 3.24.49 loses a GFile when it changes folder
   Memcheck:Leak
   ...
   fun:g_object_new
   obj:*/libgio-2.0.so*
   obj:*/libgtk-3.so*
   obj:*/libgtk-3.so*
   obj:*/libgtk-3.so*
   obj:*/libgio-2.0.so*
}
'''


class Itself(ViewTest):
    def watch(self, *arguments):
        return self.start('run', '--no-follow-fork', '--no-follow-exec', '--report', 'itself.txt',
                          '--suppressions', self.write('gtk.supp', GTKS_OWN_LEAK), '--',
                          LEAKSCOPE, *arguments, program=CLI)

    def expect_nothing_lost(self, app):
        status = app.wait_for_exit()
        report = (self.folder / 'itself.txt').read_text()
        self.assertEqual(status, 0, report)
        self.assertRegex(report, r'Lost +0 bytes +0\n')

    def visit_heap(self, app, function):
        app.click('Heap')
        app.select('Functions', function)
        app.key('Down', 'Up', 'End', 'Home', 'Page_Down')
        app.click('Who Holds This?')
        app.click('Top Down')
        app.row('Top-down tree', function)
        app.click('Bottom Up')
        app.select('Bottom-up tree', function)
        app.key('Right', 'Down', 'Left', 'Left', 'Up')
        app.click('Flame Graph')
        expect_description(app, focus_drawing(app, 'Flame graph'), 'All')
        app.key('Down', 'Down', 'Return')
        app.click('Show All')
        app.click('Sizes')
        app.row('Block sizes', ' to ')

    def visit_pictures(self, app):
        app.click('Timeline')
        expect_description(app, focus_drawing(app, 'Memory over time'), ' at ', pressing='Home')
        app.key('shift+End')
        app.click('Resident Memory')
        app.row('Resident parts', 'Kept by the allocator')
        app.click('Map')
        expect_description(app, focus_drawing(app, 'Map of the heap'), '0x', pressing='Home')
        app.key('plus', 'Right')

    def compare(self, app):
        app.key('ctrl+d')
        app.click('Choose a Capture…')
        app.answer_file_dialog('Open Capture', self.make_capture('3'))
        app.row('Changes in lost memory', 'New')
        app.click('Peak and Allocations')
        app.row('Changes at each site', 'bytes')

    def test_a_live_program(self):
        app = self.watch(PROGRAMS / 'orders', 'name', 'ring', 'middle')
        app.see('done 3')
        app.click('Check for Leaks')
        app.select('Leak tree', 'lose_name')
        app.wait(lambda: 'the name' in app.source_line())
        app.click('Blocks')
        app.see('Marzipan')
        app.click('Held By')
        app.see('Nothing points to')
        app.point(app.row('Leak tree', 'lose_ring'), button=3)
        app.click('Suppress…')
        app.window('Suppress Leak')
        app.click('Suppress')
        app.window('orders')
        self.visit_heap(app, 'lose_name')
        self.visit_pictures(app)
        app.click('Growth')
        app.click('Set a Mark')
        app.see('The mark is set')
        app.order('middle', 4)
        app.click('Compare with Mark')
        app.click('Retained Size')
        app.select('Retained sizes', 'cursor')
        self.compare(app)
        app.key('ctrl+q')
        app.click('Save…')
        app.answer_file_dialog('Save Results', self.folder / 'kept.leakscope')
        self.expect_nothing_lost(app)

    def test_a_capture(self):
        app = self.watch(self.make_capture('memory'))
        app.select('Leak tree', 'parse_header')
        app.key('Right', 'Down', 'Up', 'Left', 'ctrl+c')
        app.select('Stack', 'handle_request')
        app.key('Down', 'Up')
        app.click('Processes')
        app.select('Process list', '4001')
        app.key('Escape')
        self.visit_heap(app, 'entry_new')
        self.visit_pictures(app)
        app.click('Growth')
        app.row('Growing sites', 'entry_new')
        app.click('Retained Size')
        app.select('Retained sizes', 'stack of thread 4001')
        self.compare(app)
        search(app, 'cache_insert')
        expect_functions(app, 'Changes at each site', 'entry_new')
        app.click('Save')
        app.answer_file_dialog('Save Results', self.folder / 'report.html')
        app.see('Saved “report.html”.')
        app.window('memory.leakscope')
        app.key('ctrl+q')
        self.expect_nothing_lost(app)


main()
