"""Each case signals a process of its own, at a known point."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

START = """
import ctypes, os, signal, threading, time
from thts_lab.interrupts import on_interrupt, uninterrupted

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.SIG_DFL)
"""
# A lock of the C library is waited for through any signal, as the compiler's steps are.
IN_COMPILED_CODE = """
mutex, lock = ctypes.create_string_buffer(64), ctypes.CDLL(None).pthread_mutex_lock
lock(mutex)
with on_interrupt("Bye."):
    threading.Timer(0.05, ctrl_c).start()
    lock(mutex)
"""
WHILE_WRITING = """
with on_interrupt("Bye."), uninterrupted():
    ctrl_c()
    time.sleep(0.1)
    print("whole", flush=True)
"""
IGNORED = """
signal.signal(signal.SIGINT, signal.SIG_IGN)
with on_interrupt("Bye."):
    ctrl_c()
"""
NOBODY_READS = """
reader, writer = os.pipe()
os.dup2(writer, 2)
os.close(reader)
with on_interrupt("Bye."):
    ctrl_c()
"""
AFTERWARDS = """
with on_interrupt("Bye."):
    pass
ctrl_c()
"""


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        pytest.param(IN_COMPILED_CODE, (-signal.SIGINT, "", "Bye.\n"), id="in compiled code"),
        pytest.param(WHILE_WRITING, (-signal.SIGINT, "whole\n", "Bye.\n"), id="while writing"),
        pytest.param(IGNORED, (0, "", ""), id="ignored"),
        pytest.param(NOBODY_READS, (-signal.SIGINT, "", ""), id="nobody reads"),
        pytest.param(AFTERWARDS, (-signal.SIGINT, "", ""), id="afterwards"),
    ],
)
def test_ctrl_c_waits_only_for_a_result_to_be_written(program, expected):
    result = subprocess.run(
        [sys.executable, "-c", START + program],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, result.stdout, result.stderr) == expected
