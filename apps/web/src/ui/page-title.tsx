import Head from "next/head";
import { createContext, memo, type ReactNode, use } from "react";

/** How many conversations need the person. */
export const NeedsYouCount = createContext(0);

/** Memoised, since Next goes over the whole head each time that this renders. */
export const PageTitle = memo(function PageTitle({ children }: { children: string }): ReactNode {
  const count = use(NeedsYouCount);
  return (
    <Head>
      <title>{`${count > 0 ? `(${count}) ` : ""}${children} · Rejoin`}</title>
    </Head>
  );
});
