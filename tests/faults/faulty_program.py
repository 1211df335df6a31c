"""Runs the real program under a fault: `python faulty_program.py PLAN ARGUMENT...`, where PLAN is a JSON object.

    limits    {name: value}, for `setrlimit`
    signal    is sent to the process group if it is SIGINT, as by a terminal, and else to this process alone,
    step      just before the program's step of this number, from 0,
    delay     or this many seconds later
    log       a file that gets a line for each step: its time, its kind and the last part of its path

A step is a change to a folder, or the start of a process. Counting them finds the same moment on any machine.
"""

import itertools
import json
import os
import resource
import signal
import sys
import threading
import time
from pathlib import Path

from kernelindex.cli.main import main

STEPS = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "subprocess.Popen"}
plan, numbers = json.loads(sys.argv.pop(1)), itertools.count()


def send():
    (os.killpg if plan["signal"] == signal.SIGINT else os.kill)(os.getpid(), plan["signal"])


def later(seconds):
    timer = threading.Timer(seconds, send)
    timer.daemon = True
    timer.start()


def watch(event, arguments):
    if event not in STEPS:
        return
    if "log" in plan:
        with Path(plan["log"]).open("a") as file:
            print(json.dumps([time.monotonic(), event, Path(str(arguments[0])).name]), file=file)
    if next(numbers) == plan.get("step"):
        if plan.get("delay"):
            later(plan["delay"])
        else:
            send()


for name, value in plan.get("limits", {}).items():
    resource.setrlimit(getattr(resource, name), (value, value))
signal.signal(signal.SIGINT, signal.default_int_handler)  # also where the tests run as a background job
sys.addaudithook(watch)
main()
