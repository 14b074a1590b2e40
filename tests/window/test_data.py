"""The files that make Leakscope part of a desktop."""

import pathlib
import shutil
import subprocess

import gi

from driver import BUILD, PROGRAMS, WindowTest, main

gi.require_version('GdkPixbuf', '2.0')
from gi.repository import GdkPixbuf  # noqa: E402

ID = 'app.leakscope.Leakscope'
DATA = pathlib.Path(__file__).resolve().parents[2] / 'data'


class Data(WindowTest):
    def run_tool(self, *command, check=True, **environment):
        result = subprocess.run(command, env=self.environment | environment, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertFalse(check and result.returncode, result.stdout)
        return result.stdout

    def test_the_desktop_file(self):
        self.assertEqual(self.run_tool('desktop-file-validate', BUILD / 'data' / f'{ID}.desktop'), '')

    def test_the_metainfo(self):
        report = self.run_tool('appstreamcli', 'validate', '--no-net', BUILD / 'data' / f'{ID}.metainfo.xml',
                               check=False)
        self.assertIn('Validation', report)
        # The project has no home page to name.
        complaints = [line for line in report.splitlines() if line.startswith(('E:', 'W:'))]
        self.assertEqual([line for line in complaints if 'url-homepage-missing' not in line], [])

    def test_the_translations_are_merged(self):
        for suffix, text in (('desktop', 'GenericName[de]=Speicherleck-Detektor'),
                             ('metainfo.xml', '<summary xml:lang="es">Encuentre la memoria'),
                             ('xml', '<comment xml:lang="de">Leakscope-Aufzeichnung')):
            self.assertIn(text, (BUILD / 'data' / f'{ID}.{suffix}').read_text())

    def test_the_window_is_translated(self):
        self.run_tool('localedef', '-i', 'es_ES', '-f', 'UTF-8', self.folder / 'es_ES.UTF-8')
        app = self.start(PROGRAMS / 'orders', 'name', 'quit', LOCPATH=str(self.folder), LC_ALL='es_ES.UTF-8')
        app.see('Se perdió memoria')
        app.row('Árbol de fugas', 'lose_name')
        app.click('Retenido por')

    def test_the_schema(self):
        self.assertEqual(self.run_tool('glib-compile-schemas', '--strict', '--dry-run', DATA), '')

    def test_the_icons(self):
        for name, size in (f'scalable/apps/{ID}.svg', 128), (f'symbolic/apps/{ID}-symbolic.svg', 16):
            picture = GdkPixbuf.Pixbuf.new_from_file(str(DATA / 'icons' / name))
            self.assertEqual((picture.get_width(), picture.get_height()), (size, size))
            self.assertTrue(any(picture.get_pixels()))

    def test_a_capture_is_known_by_its_contents(self):
        packages = self.folder / '.data' / 'mime' / 'packages'
        packages.mkdir(parents=True)
        shutil.copy(BUILD / 'data' / f'{ID}.xml', packages)
        self.run_tool('update-mime-database', packages.parent)
        self.run_tool(PROGRAMS / 'make-capture', 'memory', self.folder / 'nameless')
        info = self.run_tool('gio', 'info', '-a', 'standard::content-type', self.folder / 'nameless')
        self.assertIn('application/x-leakscope-capture', info)

    def test_an_installed_tree_runs_from_anywhere(self):
        self.run_tool('meson', 'install', '-C', BUILD, '--no-rebuild', DESTDIR=str(self.folder / 'root'))
        program, = self.folder.glob('root/**/bin/leakscope')
        # A staged install leaves this to the package manager.
        self.run_tool('glib-compile-schemas', program.parents[1] / 'share' / 'glib-2.0' / 'schemas')
        self.start(PROGRAMS / 'orders', 'name', 'quit', program=program).row('Leak tree', 'lose_name')


main()
