import type { ReactNode } from "react";

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-3 py-7">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}
