"""What the tests of the analysis pages share."""

import subprocess

from driver import PROGRAMS, WindowTest, children, has_state

HOARD = PROGRAMS / 'hoard'


def pick(combo, item):
    names = [node.get_name() for node in children(combo.get_child_at_index(0))]
    combo.select_child(next(i for i, name in enumerate(names) if item in name))


def expect_functions(app, table, *names):
    """Waits until the table's rows are exactly these functions."""
    app.wait(lambda: tuple(row[-1].split()[0] for row in app.rows(table)) == names, f'{names} in “{table}”')


def expect_selected(app, table, *texts):
    app.wait(lambda: has_state(app.row(table, *texts), 'selected'), f'{texts} to be selected')


def focus_drawing(app, name):
    drawing = app.find('drawing area', name)
    app.wait(lambda: drawing.grab_focus() and has_state(drawing, 'focused'), f'the focus on “{name}”')
    return drawing


def expect_description(app, drawing, text, pressing=None):
    """`pressing` is a key to press again and again, for a drawing whose data may still be on its way."""
    def described():
        if pressing:
            app.key(pressing)
        return text in drawing.get_description().replace('\N{NO-BREAK SPACE}', ' ')
    app.wait(described, f'the description “{text}”')


def search(app, text):
    app.key('ctrl+f')
    app.type(text)


class ViewTest(WindowTest):
    def make_capture(self, kind):
        path = self.folder / f'{kind}.leakscope'
        subprocess.run([PROGRAMS / 'make-capture', kind, path], check=True)
        return path

    def open_sample(self, *buttons, kind='memory'):
        app = self.start(self.make_capture(kind))
        for button in buttons:
            app.click(button)
        return app

    def run_hoard(self, page, *orders):
        app = self.start(HOARD, *orders)
        app.see(f'done {len(orders)}')
        app.click(page)
        return app
