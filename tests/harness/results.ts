// What to expect of a tool's result or of a refused call, for `toMatchObject`. Each takes a part of the text.

import { expect } from "vitest";

export const ok = (text = "") => ({ status: "ok", output: expect.stringContaining(text) });
export const error = (text: string) => ({ status: "error", output: expect.stringContaining(text) });
export const conflict = (text: string) => ({ code: "conflict", message: expect.stringContaining(text) });
