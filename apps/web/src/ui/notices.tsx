import type { ReactNode } from "react";

export function ErrorText({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <p role="alert" className="whitespace-pre-wrap text-danger text-sm wrap-anywhere">
        {error.message}
      </p>
    )
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-muted text-sm">{children}</p>;
}

interface EmptyStateProps {
  title: string;
  heading?: "h1" | "h2";
  children?: ReactNode;
}

/** Fills a screen that has nothing else to show. */
export function EmptyState({ title, heading: Heading = "h2", children }: EmptyStateProps): ReactNode {
  return (
    <div className="m-auto flex max-w-md flex-col items-center gap-3 p-6 text-center text-muted">
      <Heading className="text-balance font-semibold text-ink text-xl tracking-tight">{title}</Heading>
      {children}
    </div>
  );
}

export function Logo({ className }: { className: string }): ReactNode {
  // biome-ignore lint/performance/noImgElement: a static export has no image optimiser.
  return <img src="/icon.svg" alt="" className={className} />;
}

export function Command({ children }: { children: string }): ReactNode {
  return <code className="whitespace-nowrap rounded-md bg-tint px-1.5 py-0.5 text-[0.9em] text-ink">{children}</code>;
}

/** A line of news, with the buttons that answer it. */
export function Note({ action, children }: { action: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-h-12 flex-wrap items-center justify-end gap-2 rounded-xl border bg-panel py-1.5 pr-2 pl-4 text-muted text-sm">
      <p className="flex-auto wrap-anywhere sm:basis-44">{children}</p>
      <div className="flex gap-2 empty:hidden">{action}</div>
    </div>
  );
}
