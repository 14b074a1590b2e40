"""A desktop of the tests' own: an X server, a window manager, and the session and accessibility buses."""

import contextlib
import os
import pathlib
import signal
import subprocess
import tempfile
import time

PATIENCE = int(os.environ.get('WINDOW_TEST_PATIENCE', 90))  # seconds; only a failing test waits this long

INHERITED = ('DISPLAY', 'WAYLAND_DISPLAY', 'DBUS_SESSION_BUS_ADDRESS', 'AT_SPI_BUS_ADDRESS', 'NO_AT_BRIDGE',
             'GTK_MODULES', 'GTK_THEME', 'GDK_SCALE', 'XDG_CURRENT_DESKTOP')


def wait_for(condition, what, patience=PATIENCE):
    """Returns the first true result of `condition`. `what` names it, or is a function that does."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f'Waited in vain for {what() if callable(what) else what}')
        time.sleep(0.05)
    return result


def end_group(process):
    """A program outlives the window by design, in the group of its supervisor, so that is ended too."""
    children = []
    if process.poll() is None:
        for listing in pathlib.Path(f'/proc/{process.pid}/task').glob('*/children'):
            with contextlib.suppress(OSError):
                children += map(int, listing.read_text().split())
    for group in (process.pid, *children):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGTERM)
    process.wait()
    if process.stdout:
        process.stdout.close()


def xdotool(*arguments):
    command = ['xdotool', *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def has_window_manager():
    return subprocess.run(['xdotool', 'get_num_desktops'], capture_output=True).returncode == 0


@contextlib.contextmanager
def desktop(size='1280x900'):
    """Points this process's environment at a new desktop."""
    with contextlib.ExitStack() as stack:
        def serve(*command):
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
                                       start_new_session=True)
            stack.callback(end_group, process)
            return process.stdout

        for name in INHERITED:
            os.environ.pop(name, None)
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        os.environ.update(HOME=home, XDG_RUNTIME_DIR=home, GSETTINGS_BACKEND='keyfile', GIO_USE_VFS='local',
                          GDK_BACKEND='x11')
        display = serve('Xvfb', '-displayfd', '1', '-nolisten', 'tcp', '-noreset',
                        '-screen', '0', size + 'x24')
        os.environ['DISPLAY'] = ':' + display.readline().strip()
        bus = serve('dbus-daemon', '--session', '--nofork', '--print-address')
        os.environ['DBUS_SESSION_BUS_ADDRESS'] = bus.readline().strip()
        serve('openbox', '--sm-disable')
        # Under load, a key that is let go late would otherwise be typed twice.
        subprocess.run(['xset', 'r', 'off'], check=True)
        wait_for(has_window_manager, 'the window manager')
        xdotool('mousemove', 0, 0)
        yield
