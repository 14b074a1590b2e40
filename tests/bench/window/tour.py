"""tour.py STALL_TIMER CHURN CAPTURE: goes through all pages of the window, while CHURN runs and with CAPTURE
open. Prints JSON: for each of the two, the longest stall of the main loop in each step, in milliseconds.

scripts/bench runs it, with tests/window/ in PYTHONPATH.
"""

import json
import pathlib
import sys
import time

from desktop import desktop, end_group, wait_for
from driver import PATIENCE, Atspi, WindowTest
from views import pick, search

LOOK_SECONDS = 0.7


def count_allocations(app):
    """Every stack has some, whereas few may have live bytes."""
    pick(app.find('combo box', 'Measure'), 'Allocations')


def open_rows(app, table):
    app.select(table, '%')
    for _ in range(12):
        app.key('Right', 'Down')


def open_callees(app):
    open_rows(app, 'Top-down tree')


def open_callers(app):
    open_rows(app, 'Bottom-up tree')


def filter_by_name(app):
    search(app, 'left')


# A step is the name of a button, or a function. Each list is short enough for one run of churn.
HEAP = ['Heap', count_allocations, 'Top Down', open_callees, 'Bottom Up', open_callers]
FIGURES = ['Heap', count_allocations, 'Flame Graph', 'Sizes', 'Functions', filter_by_name]
MEMORY = ['Timeline', 'Resident Memory', 'Map', 'Leaks', 'Growth', 'Retained Size']
CHECKS = ['Leaks', 'Check for Leaks', 'Growth', 'Mark', 'Compare with Mark', 'Retained Size']


def watch(app):
    time.sleep(LOOK_SECONDS)


def wait_until_idle(app):
    """Trees are built on other threads, and what counts is the moment when they arrive."""
    def cpu_ticks():
        return pathlib.Path(f'/proc/{app.process.pid}/stat').read_text().rpartition(') ')[2].split()[11:13]

    def is_idle():
        before = cpu_ticks()
        time.sleep(LOOK_SECONDS)
        return sum(map(int, cpu_ticks())) - sum(map(int, before)) <= 2
    wait_for(is_idle, 'the window to come to rest')


class Tour(WindowTest):
    def __init__(self, timer):
        super().__init__()
        self.timer = timer
        self.setUp()

    def walk(self, arguments, steps, linger, longest):
        log = self.write('stalls', '')
        app = self.start(*arguments, LD_PRELOAD=self.timer, STALL_LOG=str(log))
        with log.open() as stalls:
            def note(name):
                linger(app)
                longest[name] = max([longest.get(name, 0), *map(int, stalls.read().split())])

            note('opening')
            for step in steps:
                if callable(step):
                    step(app)
                else:
                    app.click(step)
                note(step.__name__.replace('_', ' ') if callable(step) else step)
        assert log.read_text(), 'The stall timer saw no frame'
        end_group(app.process)


def main(timer, churn, capture):
    def compare(app):
        app.key('ctrl+d')
        app.click('Choose a Capture…')
        app.answer_file_dialog('Open Capture', capture)
        app.click('Peak and Allocations')

    running, opened = {}, {}
    with desktop():
        Atspi.set_timeout(PATIENCE * 1000, PATIENCE * 1000)
        tour = Tour(timer)
        try:
            for steps in HEAP, FIGURES, MEMORY:
                tour.walk([churn, '1', '100000000'], steps, watch, running)
            # These buttons work only while the program runs, so it must not end first.
            tour.walk([churn, '1', '10000000000'], CHECKS, watch, running)
            tour.walk([capture], HEAP + MEMORY + FIGURES + [compare], wait_until_idle, opened)
        finally:
            tour.doCleanups()
    print(json.dumps([running, opened]))


if __name__ == '__main__':
    main(*sys.argv[1:])
