import { clsx } from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { onFirstClick } from "./first-click.ts";

const TONES = {
  primary: "bg-accent text-on-accent enabled:hover:opacity-90",
  danger: "bg-danger text-page enabled:hover:opacity-90",
  plain: "border bg-raised text-ink enabled:hover:bg-tint",
  quiet: "text-muted enabled:hover:bg-tint enabled:hover:text-ink",
};
const BASE = "inline-flex shrink-0 items-center justify-center rounded-lg transition-colors disabled:opacity-40";

interface ButtonProps extends ComponentProps<"button"> {
  tone?: keyof typeof TONES;
}

export function Button({ tone = "plain", className, ...props }: ButtonProps): ReactNode {
  const size = "min-h-8 gap-1.5 px-3 font-medium text-sm pointer-coarse:min-h-11";
  return (
    <button
      type="button"
      {...props}
      onClick={onFirstClick(props.onClick)}
      className={clsx(BASE, size, TONES[tone], className)}
    />
  );
}

interface IconButtonProps extends ButtonProps {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, tone = "quiet", className, ...props }: IconButtonProps): ReactNode {
  const classes = clsx(BASE, "size-8 pointer-coarse:size-11", TONES[tone], className);
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      {...props}
      onClick={onFirstClick(props.onClick)}
      className={classes}
    >
      <Icon className="size-4 pointer-coarse:size-[1.125rem]" />
    </button>
  );
}
