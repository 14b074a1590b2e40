"""The catalogues in po/ against the strings that the sources have now."""

import gettext
import io
import os
import pathlib
import re
import subprocess
import unittest
from xml.etree import ElementTree

TOP = pathlib.Path(__file__).resolve().parents[2]
CATALOGUES = sorted((TOP / 'po').glob('*.po'))
XGETTEXT = ['xgettext', '--output=-', *os.environ['XGETTEXT_ARGUMENTS'].split()]

# Each .ui file is one menu, dialog or page. These labels come from C, and appear together with its own.
ADDED_LABELS = {
    'ui/dialogs/run-dialog.ui': ['_Cancel', '_Run'],
    'ui/dialogs/suppress-dialog.ui': ['_Cancel', '_Suppress'],
    'ui/pages/heap/heap-filter.ui': ['_Filter'],
}
DIALOGS_IN_C = [
    ['_Cancel', '_Add'],
    ['_Cancel', '_Choose'],
    ['_Cancel', '_Open'],
    ['_Cancel', '_Save', '_Format'],
    ['_Cancel', '_Save…', 'Close _Without Saving'],
    ['_Cancel', '_Save…', 'Run _Without Saving'],
]


def run(*command, given=None):
    result = subprocess.run(command, cwd=TOP, input=given, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def sources(*patterns):
    folders = (TOP / name for name in ('app', 'data', 'ui'))
    found = (path for folder in folders for pattern in patterns for path in folder.rglob(pattern))
    return sorted(str(path.relative_to(TOP)) for path in found)


def listed(name):
    return (TOP / 'po' / name).read_text().split()


def mnemonic_groups():
    yield from DIALOGS_IN_C
    for name in sources('*.ui'):
        texts = {node.text for node in ElementTree.parse(TOP / name).iterfind('.//*[@translatable]')}
        yield sorted(text for text in texts if '_' in text) + ADDED_LABELS.get(name, [])


class Catalogues(unittest.TestCase):
    maxDiff = None

    def test_potfiles_lists_the_files_that_have_strings(self):
        candidates = sources('*.c', '*.h', '*.ui', '*.xml', '*.xml.in', '*.desktop.in')
        template = run(*XGETTEXT, '--add-location=file', *candidates).decode()
        places = ' '.join(re.findall(r'^#: (.*)', template, re.MULTILINE)).split()
        self.assertEqual(listed('POTFILES'), sorted(set(places)))

    def test_linguas_lists_the_catalogues(self):
        self.assertEqual(listed('LINGUAS'), [path.stem for path in CATALOGUES])
        self.assertLessEqual({'de', 'es'}, set(listed('LINGUAS')))

    def test_every_string_is_translated(self):
        template = run(*XGETTEXT, '--files-from=po/POTFILES')
        for path in CATALOGUES:
            merged = run('msgmerge', '--no-fuzzy-matching', path, '-', given=template)
            for fault in '--untranslated', '--only-fuzzy', '--only-obsolete':
                with self.subTest(catalogue=path.name, fault=fault):
                    self.assertEqual(run('msgattrib', fault, given=merged).decode(), '')

    def test_each_catalogue_is_valid_and_says_how_it_was_made(self):
        for path in CATALOGUES:
            with self.subTest(catalogue=path.name):
                run('msgfmt', '--check', '--output-file=-', path)
                text = path.read_text()
                self.assertIn('model-translated', text.partition('\nmsgid')[0])
                self.assertEqual(re.findall(r'^#: .*', text, re.MULTILINE), [])

    def test_mnemonics_are_kept_and_unique(self):
        for path in CATALOGUES:
            catalogue = gettext.GNUTranslations(io.BytesIO(run('msgfmt', '--output-file=-', path)))
            for group in mnemonic_groups():
                labels = [catalogue.gettext(label) for label in group]
                with self.subTest(catalogue=path.name, labels=labels):
                    keys = set(re.findall(r'_([a-z])', ' '.join(labels).lower()))
                    self.assertEqual(len(keys), len(labels))


unittest.main()
