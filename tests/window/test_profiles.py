"""The time and access profiles, from the Run dialog to their rows."""

from driver import BUILD, WindowTest, main

PROFILED = BUILD / 'tests' / 'profiles' / 'programs'


class Profiles(WindowTest):
    def run_from_dialog(self, program, profile):
        app = self.start()
        app.click('Run Program…')
        app.answer_file_dialog('Choose a Program', PROFILED / program)
        app.window('Run Program')
        app.choose(app.labelled('Record'), profile)
        app.click('Run')
        return app

    def test_wall_clock_time_shows_where_threads_wait(self):
        app = self.run_from_dialog('waits', 'Wall-clock')
        app.row('Functions', 'in_deadlock')

    def test_cpu_time_shows_the_busy_function(self):
        app = self.run_from_dialog('split', 'CPU time')
        app.row('Functions', 'three_parts')

    def test_accesses_get_their_verdicts(self):
        app = self.run_from_dialog('accesses-instrumented', 'Accesses')
        app.see('exited')
        app.row('Use of each site', 'never touched', 'second_owner')


main()
