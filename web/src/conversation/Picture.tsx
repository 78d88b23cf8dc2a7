import type { Image } from "@horon/sdk";
import { ImageOff } from "lucide-react";
import { type ReactNode, use } from "react";
import { READ_ONCE, useCall } from "../state/connection.ts";
import { showOverlay } from "../state/view.ts";
import { RowContext } from "./context.ts";

/** A stored image, in a frame of fixed height so that its arrival moves nothing. */
export function Picture({ image, label }: { image: Image; label: string }): ReactNode {
  const { session } = use(RowContext);
  const { data, error, reload } = useCall("session.blob", { session, blob: image.blob }, READ_ONCE);
  const source = data && `data:${image.media_type};base64,${data.data}`;
  const open = () => (source ? showOverlay({ type: "image", source, label }) : reload());
  return (
    <button type="button" className="picture" aria-label={label} title={error?.message} onClick={open}>
      {source && <img src={source} alt="" />}
      {error && <ImageOff />}
    </button>
  );
}
