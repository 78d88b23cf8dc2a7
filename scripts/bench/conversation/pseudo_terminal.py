"""Runs a command in a pseudo-terminal, and notes when each of its writes arrives.

Usage: pseudo_terminal.py COLUMNS ROWS COMMAND...

The clock is read here and not beside the emulator, so that drawing one write does not delay the next one's time.
A line of input is `key HEX` or `answer HEX`. A line of output is `ARRIVED LAST_KEY HEX`. Times are in nanoseconds.
"""

import os
import pty
import select
import sys
import termios
import time


def relay(terminal: int) -> None:
    last_key = 0
    unfinished = b""
    while True:
        ready, _, _ = select.select([terminal, pty.STDIN_FILENO], [], [])
        if terminal in ready:
            try:
                written = os.read(terminal, 1 << 16)
            except OSError:
                return  # The command has closed its side.
            print(time.monotonic_ns(), last_key, written.hex(), flush=True)
        if pty.STDIN_FILENO in ready:
            received = os.read(pty.STDIN_FILENO, 1 << 16)
            if not received:
                return
            *lines, unfinished = (unfinished + received).split(b"\n")
            for line in lines:
                kind, text = line.decode().split()
                data = bytes.fromhex(text)
                if kind == "key":
                    last_key = time.monotonic_ns()
                os.write(terminal, data)


def main() -> None:
    columns, rows, *command = sys.argv[1:]
    child, terminal = pty.fork()
    if child == 0:
        termios.tcsetwinsize(pty.STDIN_FILENO, (int(rows), int(columns)))
        os.execvp(command[0], command)
    relay(terminal)


if __name__ == "__main__":
    main()
