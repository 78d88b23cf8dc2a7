// Which files the latest dropped images came from, so that the daemon can hold its deny rules against them.

import type { DroppedFile } from "../native/context.ts";

const REMEMBERED = 50;
/** Enough of an image to tell it from the others without keeping it in memory. */
const keyOf = (image: string) => JSON.stringify([image.length, image.slice(-200)]);

let origins: { key: string; path: string }[] = [];

export function noteOrigins(files: DroppedFile[]): void {
  const dropped = files.flatMap(({ image, path }) => (image === null ? [] : { key: keyOf(image), path }));
  origins = [...dropped, ...origins].slice(0, REMEMBERED);
}

export function originsOf(images: string[]): string[] {
  return images.map(keyOf).flatMap((key) => origins.find((origin) => origin.key === key)?.path ?? []);
}
