// The keys that a terminal needs and an on-screen keyboard lacks.

import type { Terminal } from "@xterm/xterm";
import type { ReactNode } from "react";
import { Button } from "../ui/Button.tsx";

export function TouchKeys({ emulator }: { emulator: Terminal }): ReactNode {
  const arrow = (letter: string) => `\x1b${emulator.modes.applicationCursorKeysMode ? "O" : "["}${letter}`;
  const keys = {
    Esc: () => "\x1b",
    Tab: () => "\t",
    "Ctrl C": () => "\x03",
    Up: () => arrow("A"),
    Down: () => arrow("B"),
  };
  return (
    <div className="pane-foot terminal-foot">
      {Object.entries(keys).map(([name, sequence]) => (
        <Button
          key={name}
          small
          data-repeats
          // The on-screen keyboard stays only while the terminal has the focus.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => emulator.input(sequence())}
        >
          {name}
        </Button>
      ))}
    </div>
  );
}
