// Images for the draft, from the clipboard, from files or from a drop.

import type { DroppedFile, Native } from "../native/context.ts";
import { formatBytes } from "../text/format.ts";
import { reportFailure } from "../ui/notices.ts";
import { extendDraft } from "./drafts.ts";
import { noteOrigins } from "./origins.ts";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const IMAGE_BYTES = 20 * 2 ** 20;

export function attachFiles(draftKey: string, files: Iterable<File>): void {
  for (const file of files) {
    if (!IMAGE_TYPES.includes(file.type)) reportFailure(`${file.name} is not a PNG, JPEG, GIF or WebP image.`);
    else if (file.size > IMAGE_BYTES)
      reportFailure(`${file.name} is ${formatBytes(file.size)}; an image may be 20 MiB.`);
    else {
      const reader = new FileReader();
      reader.onload = () => extendDraft(draftKey, { images: [String(reader.result).replace(/^[^,]*,/, "")] });
      reader.onerror = () => reportFailure(reader.error);
      reader.readAsDataURL(file);
    }
  }
}

/** Takes the images among dropped files, and gives the paths of the others. */
export function attachDropped(draftKey: string, dropped: (DroppedFile | File)[]): string[] {
  const files = dropped.filter((file) => "path" in file);
  const fromBrowser = dropped.filter((file) => file instanceof File);
  attachFiles(draftKey, fromBrowser);
  noteOrigins(files);
  extendDraft(draftKey, { images: files.flatMap(({ image }) => image ?? []) });
  return files.filter(({ image }) => image === null).map(({ path }) => path);
}

/** Takes the images of a paste that has no text. WebKitGTK shows the page none, so there the shell is asked. */
export function attachPasted(native: Native, draftKey: string, data: DataTransfer): void {
  if (data.getData("text/plain")) return;
  if (data.files.length > 0) attachFiles(draftKey, data.files);
  else native.clipboardImage?.().then((image) => image && extendDraft(draftKey, { images: [image] }), reportFailure);
}
