import { expect, test } from "vitest";
import { browsedBy, narrowed, toBrowse } from "./browsing.ts";

test.for([
  ["", null, ""],
  ["sr", null, "sr"],
  ["~", "/home/me", ""],
  ["~/src/", "/home/me/src", ""],
  ["~/src/sh", "/home/me/src", "sh"],
  ["/", "/", ""],
  ["/et", "/", "et"],
  ["C:\\Us", "C:\\", "Us"],
] as const)("%j lists %j and narrows it to %j", ([query, folder, start]) => {
  expect(browsedBy(query, "/home/me")).toEqual({ folder, start });
});

test.for(["/", "/home/me", "/home/me/my work", "C:\\", "C:\\Users"])("entering %s lists it", (folder) => {
  expect(browsedBy(toBrowse(folder, "/home/me"), "/home/me")).toEqual({ folder, start: "" });
});

test("a hidden folder is listed once a dot is typed", () => {
  const folders = ["/a/.config", "/a/Code", "/a/docs"];
  expect(["", ".", "c"].map((start) => narrowed(folders, start))).toEqual([
    folders.slice(1),
    [folders[0]],
    [folders[1]],
  ]);
});
