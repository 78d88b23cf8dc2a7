import { expect, test } from "vitest";
import { Cursor } from "./cursor.ts";
import type { Event, EventBody } from "./generated.ts";

const live = (body: EventBody): Event => ({ session: "s", seq: null, time: 0, ...body });
const stored = (seq: number): Event => ({ session: "s", seq, time: 0, type: "warning", text: `${seq}` });
const started = (reply: string) => live({ type: "reply_started", reply });
const text = (text: string) => live({ type: "text_delta", text });
const reasoning = (text: string) => live({ type: "reasoning_delta", text });
const output = (offset: number, text: string) => live({ type: "tool_output", call: "c", offset, text });

function heard(after: number, events: Event[]): Event[] {
  const cursor = new Cursor(after);
  return events.flatMap((event) => cursor.advance(event) ?? []);
}

test("stored events pass once, in spite of gaps and replays", () => {
  expect(heard(2, [1, 2, 5, 9, 5, 9, 10].map(stored))).toEqual([5, 9, 10].map(stored));
});

test("a replayed reply gives only what is new, however it is cut", () => {
  const first = [started("r"), reasoning("hm"), text("a😀"), text("b")];
  const again = [started("r"), reasoning("hm"), text("a"), stored(1), text("😀bc"), text("d")];
  expect(heard(0, [...first, ...again])).toEqual([...first, stored(1), text("c"), text("d")]);
});

test("a replay that is itself cut short loses nothing", () => {
  const events = [started("r"), text("abcd"), started("r"), text("ab"), started("r"), text("abcde")];
  expect(heard(0, events)).toEqual([started("r"), text("abcd"), text("e")]);
});

test("a new reply starts afresh, even with the same words", () => {
  const events = [started("r1"), text("abc"), started("r2"), text("abc")];
  expect(heard(0, events)).toEqual(events);
});

test("replayed output is trimmed by bytes, and a thinned flood keeps its offsets", () => {
  const events = [output(0, "é€"), output(0, "é€"), output(2, "€!"), output(900, "end")];
  expect(heard(0, events)).toEqual([output(0, "é€"), output(5, "!"), output(900, "end")]);
});
