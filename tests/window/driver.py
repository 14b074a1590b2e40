"""Runs the real window, with GTK's warnings fatal, and works it as a user would.

It reads the screen through AT-SPI, where widgets go by role and accessible name, and it types and points
with xdotool. Whatever looks for something waits until it is there. A test file holds a WindowTest and calls
main().
"""

import contextlib
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest

import gi

from desktop import desktop, end_group, wait_for, xdotool, PATIENCE

gi.require_version('Atspi', '2.0')
from gi.repository import Atspi, GLib  # noqa: E402

BUILD = pathlib.Path(os.environ['G_TEST_BUILDDIR']).parent
LEAKSCOPE = BUILD / 'ui' / 'leakscope'
PROGRAMS = BUILD / 'tests' / 'window'
SOURCES = pathlib.Path(__file__).resolve().parent / 'programs'

BUTTONS = ('push button', 'toggle button', 'radio button', 'check box', 'menu item', 'check menu item')
TABLES = ('table', 'tree table')
MOST_ROWS = 60


def role_of(node):
    """Newer versions of AT-SPI have renamed one role."""
    role = node.get_role_name()
    return 'push button' if role == 'button' else role


def has_state(node, name):
    return node.get_state_set().contains(getattr(Atspi.StateType, name.upper()))


def text_of(node):
    text = Atspi.Text.get_text(node, 0, -1) if node.get_text_iface() else node.get_name()
    return text.replace('\N{NO-BREAK SPACE}', ' ')


def cell_text(cell):
    parts = [text_of(part) for part in cell_parts(cell)]
    return ' '.join(' '.join(parts).split())


def children(node):
    found = (node.get_child_at_index(i) for i in range(node.get_child_count()))
    return [child for child in found if child]


def cell_parts(cell):
    return children(cell) or [cell]


def showing(node):
    """What is on screen below `node`, the newest window first, without the cells of tables."""
    below = children(node)
    for child in reversed(below) if role_of(node) == 'application' else below:
        if has_state(child, 'showing'):
            yield child
            if role_of(child) not in TABLES:
                yield from showing(child)


def line_of(comment):
    """The number of the line of orders.c that ends in that comment."""
    lines = (SOURCES / 'orders.c').read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f'/* {comment} */'))


def is_alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return pathlib.Path(f'/proc/{pid}/stat').read_text().rpartition(') ')[2][0] != 'Z'
    return False


def session_of(pid):
    with contextlib.suppress(ProcessLookupError):
        return os.getsid(pid)
    return None


class App:
    """One running Leakscope."""

    def __init__(self, command, folder, environment):
        self.process = subprocess.Popen(command, cwd=folder, env=environment,
                                        stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True)
        self.root = None

    def connect(self):
        def find_root():
            roots = children(Atspi.get_desktop(0))
            ours = (root for root in roots if session_of(root.get_process_id()) == self.process.pid)
            return next(ours, None)
        self.root = self.wait(find_root, 'the application')
        self.window('')

    def wait(self, condition, what='a condition'):
        """As wait_for(), but it fails at once if Leakscope has died, and says what is on screen."""
        def attempt():
            assert self.process.poll() is None, f'Leakscope ended with status {self.process.returncode}'
            # A widget may go away while it is being read.
            with contextlib.suppress(GLib.Error, AttributeError):
                return condition()
        return wait_for(attempt, lambda: f'{what}. On screen: {self.root and self.text().splitlines()}')

    def peek(self, roles, name, within=None):
        """The widget if it is showing now, else None. `name` is the whole name, or a compiled pattern."""
        for node in showing(within or self.root):
            if role_of(node) in ([roles] if isinstance(roles, str) else roles):
                if name.search(node.get_name()) if isinstance(name, re.Pattern) else node.get_name() == name:
                    return node
        return None

    def find(self, roles, name, within=None):
        return self.wait(lambda: self.peek(roles, name, within), f'{roles} “{name}”')

    def window(self, title):
        """Waits until a window with that in its title has the keyboard. Without a title, its text counts."""
        def active():
            for node in children(self.root):
                if has_state(node, 'active') and has_state(node, 'showing'):
                    titled = node.get_name() and role_of(node) != 'alert'
                    if title in (node.get_name() if titled else self.text(node)):
                        return node
        return self.wait(active, f'the window “{title}”')

    def text(self, within=None):
        """The labels, entries and text views that are showing, a line for each."""
        roles = ('label', 'text', 'terminal')
        nodes = showing(within or self.root)
        return '\n'.join(text_of(node) for node in nodes if role_of(node) in roles)

    def see(self, text):
        self.wait(lambda: text in self.text(), f'the text “{text}”')

    def see_no(self, text):
        self.wait(lambda: text not in self.text(), f'“{text}” to go')

    def is_enabled(self, name):
        return has_state(self.find(BUTTONS, name), 'sensitive')

    def click(self, name):
        """Presses a button or a menu item, once it is enabled."""
        def press():
            button = self.peek(BUTTONS, name)
            return button and has_state(button, 'sensitive') and button.do_action(0)
        self.wait(press, f'the button “{name}”')

    def point(self, node, x=0.5, y=0.5, button=None, repeat=1):
        """Moves the pointer to a fraction of the widget's width and height, and clicks if given a button."""
        area = node.get_extents(Atspi.CoordType.SCREEN)
        click = ('click', '--repeat', repeat, '--delay', 30, button) if button else ()
        xdotool('mousemove', int(area.x + x * area.width), int(area.y + y * area.height), *click)

    def key(self, *keys):
        # Newer keymaps list a function key at several levels, and xdotool then presses Alt with it.
        codes = {f'F{number}': str(66 + number) for number in range(1, 11)}
        xdotool('key', *(codes.get(key, key) for key in keys))

    def type(self, text):
        xdotool('type', '--', text)

    def labelled(self, label):
        """The widget that a label stands for, or else the entry with that name."""
        def look():
            node = self.peek('label', label)
            for relation in node.get_relation_set() if node else ():
                if relation.get_relation_type() == Atspi.RelationType.LABEL_FOR:
                    return relation.get_target(0)
            return self.peek('text', label)
        return self.wait(look, f'the field “{label}”')

    def fill(self, label, text):
        self.labelled(label).set_text_contents(str(text))

    def choose(self, combo, item):
        """Picks the first item of a combo box that contains `item`."""
        names = [node.get_name() for node in children(combo.get_child_at_index(0))]
        index = next(i for i, name in enumerate(names) if item in name)
        combo.select_child(index)
        self.wait(lambda: combo.get_name() == names[index], f'the choice “{item}”')

    def rows(self, name):
        """The first rows of a table as they are now, each a list of its cells' texts."""
        def read():
            table = self.peek(TABLES, name)
            return table and [[[cell_text(table.get_accessible_at(row, column))
                                for column in range(table.get_n_columns())]
                               for row in range(min(table.get_n_rows(), MOST_ROWS))]]
        return self.wait(read, f'the table “{name}”')[0]

    def row(self, name, *texts):
        """Waits for a row that contains all of `texts`, and returns its first cell."""
        def look():
            for index, row in enumerate(self.rows(name)):
                if all(text in '\t'.join(row) for text in texts):
                    return self.peek(TABLES, name).get_accessible_at(index, 0)
        return self.wait(look, f'a row of “{name}” with {texts}')

    def select(self, name, *texts):
        """Gives a row the cursor, and its table the keyboard."""
        cell = self.row(name, *texts)
        self.wait(lambda: cell.grab_focus() and has_state(cell, 'selected'), f'{texts} to be selected')

    def answer_file_dialog(self, title, path):
        dialog = self.window(title)
        if not self.peek('label', 'Name:', dialog) and not self.peek('label', 'Name', dialog):
            self.key('ctrl+l')

        def focused_entry():
            entries = (node for node in showing(dialog) if role_of(node) == 'text')
            return next((entry for entry in entries if has_state(entry, 'focused')), None)
        self.wait(focused_entry, 'the name of the file').set_text_contents(str(path))

        # The dialog ignores its button until it has listed the folder. Leakscope may quit once it has saved.
        def accepted():
            with contextlib.suppress(GLib.Error, AttributeError):
                if self.process.poll() is not None or dialog not in children(self.root):
                    return True
                button = self.peek('push button', re.compile('^(Open|Save|Choose|Add)$'), dialog)
                if button:
                    button.do_action(0)
            return False
        wait_for(accepted, f'“{title}” to close')

    def source_line(self):
        """The marked line of the source pane, if it is scrolled into view."""
        view = self.find('text', 'Source code')
        offset = view.get_caret_offset()
        place = view.get_character_extents(offset, Atspi.CoordType.SCREEN)
        area = view.get_extents(Atspi.CoordType.SCREEN)
        in_view = area.y <= place.y < area.y + area.height
        return view.get_string_at_offset(offset, Atspi.TextGranularity.LINE).content if in_view else ''

    def program_pid(self, other_than=None):
        """As `orders` prints it."""
        def read():
            match = re.search(r'^pid (\d+)\.', self.text(), re.MULTILINE)
            return match and int(match[1]) != other_than and int(match[1])
        return self.wait(read, 'the program to start')

    def order(self, word, number):
        """Types its order of that number into `orders`."""
        terminal = self.find('terminal', 'Program’s terminal')
        self.wait(lambda: terminal.grab_focus() and has_state(terminal, 'focused'), 'the terminal’s focus')
        self.type(word + '\n')
        self.see(f'done {number}: {word}')

    def screenshot(self, path):
        subprocess.run(['import', '-window', xdotool('getactivewindow'), path], check=True)

    def wait_for_exit(self):
        return self.process.wait(PATIENCE)


class WindowTest(unittest.TestCase):
    """Each test has a folder of its own, which is also its home, with the preferences in it."""

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.environment = dict(os.environ, HOME=str(self.folder), G_DEBUG='fatal-warnings')
        for kind in 'CONFIG', 'DATA', 'CACHE':
            self.environment[f'XDG_{kind}_HOME'] = str(self.folder / f'.{kind.lower()}')
        self.write('.config/gtk-3.0/settings.ini', '[Settings]\ngtk-enable-animations=false\n')

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def setting(self, key, value=None):
        """Sets a preference, or returns it, in GVariant's text form."""
        action = ['get'] if value is None else ['set']
        command = ['gsettings', '--schemadir', BUILD / 'data', *action, 'app.leakscope.Leakscope', key]
        command += [] if value is None else [value]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def start(self, *arguments, program=LEAKSCOPE, **environment):
        app = App([program, *arguments], self.folder, self.environment | environment)
        self.addCleanup(self.finish, app)
        app.connect()
        return app

    def finish(self, app):
        status = app.process.poll()
        end_group(app.process)
        self.assertIn(status, (None, 0), 'Leakscope died')


class TapResult(unittest.TestResult):
    def startTest(self, test):
        super().startTest(test)
        self.known = self.failures + self.errors

    def stopTest(self, test):
        super().stopTest(test)
        problems = [problem for problem in self.failures + self.errors if problem not in self.known]
        print('not ok' if problems else 'ok', self.testsRun, test.id().rpartition('.')[2], flush=True)
        for _, trace in problems:
            print(trace, file=sys.stderr)


def main(screen='1280x900'):
    """Runs the file's tests, or those whose names contain an argument, and reports in TAP."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f'*{part}*' for part in sys.argv[1:]] or None
    result = TapResult()
    with desktop(screen):
        Atspi.set_timeout(PATIENCE * 1000, PATIENCE * 1000)
        loader.loadTestsFromModule(sys.modules['__main__']).run(result)
    print(f'1..{result.testsRun}')
    sys.exit(not result.wasSuccessful())
