// Buttons: with words, with only an icon, and for copying a text.

import { Check, Copy, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { useNative } from "../native/context.ts";
import { Kbd } from "./Kbd.tsx";
import { describeKeys } from "./keys.ts";
import { reportFailure } from "./notices.ts";

interface ButtonProps extends ComponentProps<"button"> {
  variant?: "plain" | "primary" | "ghost" | "danger";
  small?: boolean;
  icon?: LucideIcon;
  /** A shortcut to show, such as "mod+enter". */
  keys?: string;
}

export function Button({ variant = "plain", small, icon: Icon, keys, className, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" {...rest} className={`button ${className ?? ""}`} data-variant={variant} data-small={small}>
      {Icon && <Icon />}
      {rest.children}
      {keys && <Kbd keys={keys} />}
    </button>
  );
}

export function IconButton({ label, keys, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <Button
      variant="ghost"
      aria-label={label}
      title={keys ? `${label} (${describeKeys(keys)})` : label}
      {...rest}
      className={`icon-button ${rest.className ?? ""}`}
    />
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const { copyText } = useNative();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => copyText(text).then(() => setCopied(true), reportFailure);
  return <IconButton small icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}
