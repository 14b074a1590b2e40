"""Attaching to a process that the test has started."""

import subprocess

from driver import BUILD, WindowTest, main


class Attach(WindowTest):
    def start_service(self):
        """Its argument tells it from every other process."""
        command = [BUILD / 'tests/attach/programs/service', self.folder.name]
        pipe = subprocess.PIPE
        service = self.enterContext(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1))
        self.assertEqual(service.stdout.readline(), 'ready\n')
        return service

    def order(self, service, word):
        service.stdin.write(word + '\n')
        self.assertEqual(service.stdout.readline(), 'done\n')

    def test_search_attach_check_and_detach(self):
        service = self.start_service()
        app = self.start()
        app.click('Attach to Process…')
        app.window('Attach to Process')
        app.wait(lambda: len(app.rows('Running processes')) > 1, 'the list')
        self.assertFalse(app.is_enabled('Attach'))
        app.type(f'SERVICE {self.folder.name}x')
        app.see('None of your processes matches.')
        app.key('BackSpace')
        app.row('Running processes', str(service.pid))
        self.assertEqual(len(app.rows('Running processes')), 1)
        app.key('Return')

        app.row('Leak tree', 'unrecorded')
        self.order(service, 'lose')
        app.click('Check for Leaks')
        app.row('Leak tree', 'lose', '770 bytes')
        app.click('Detach')
        app.see('before detaching')
        app.see('Its older blocks have no stacks')
        self.order(service, 'ping')

        service.stdin.close()
        self.assertEqual(service.wait(), 0)
        app.click('Attach Again')
        app.click('Attach Without Saving')
        app.see('There is no such process.')


main()
