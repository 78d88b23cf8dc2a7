import { SquareArrowOutUpRight } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useNative } from "../native/context.ts";
import { Button, IconButton } from "./Button.tsx";
import { reportFailure } from "./notices.ts";

type EditorButtonProps = ComponentProps<typeof Button> & {
  path: string;
  line?: () => number | undefined;
  text?: string;
};

/** Opens a file in the person's editor, and is absent where there is none. Without `text`, it shows an icon. */
export function EditorButton({ path, line, text, ...button }: EditorButtonProps): ReactNode {
  const { openInEditor } = useNative();
  if (!openInEditor) return null;
  const open = () => openInEditor(path, line?.()).catch(reportFailure);
  const props = { ...button, onClick: open };
  if (text) return <Button {...props}>{text}</Button>;
  return <IconButton small icon={SquareArrowOutUpRight} label={button.title ?? "Open in the editor"} {...props} />;
}
