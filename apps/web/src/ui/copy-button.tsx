import copy from "copy-to-clipboard";
import { Check, Copy } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { IconButton } from "./button.tsx";

const CONFIRMATION_MS = 1500;

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const onClick = async (): Promise<void> => setCopied(await copy(text));
  return <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={onClick} />;
}
