import { expect, test } from "vitest";
import type { DroppedFile, Native } from "../native/context.ts";
import { useNotices } from "../ui/notices.ts";
import { withoutPaths } from "./abilities.ts";

test("of what is dropped for another computer, an image's content goes on and no path does", async () => {
  const dropped: DroppedFile[] = [
    { path: "/home/me/shot.png", image: btoa("pixels") },
    { path: "/home/me/notes.txt", image: null },
  ];
  const native = { onFilesDropped: (listener: (files: DroppedFile[]) => void) => listener(dropped) } as Native;
  const files = await new Promise<unknown[]>((resolve) => withoutPaths(native, "box").onFilesDropped(resolve));
  expect(files).toEqual([expect.any(File)]);
  expect(await (files[0] as File).text()).toBe("pixels");
  expect(useNotices.getState().notices).toMatchObject([
    { text: expect.stringContaining("notes.txt is on this computer, so box cannot") },
  ]);
});
