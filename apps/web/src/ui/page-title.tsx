import Head from "next/head";
import { memo, type ReactNode } from "react";

/** Memoised, since Next goes over the whole head each time that this renders. */
export const PageTitle = memo(function PageTitle({ children }: { children: string }): ReactNode {
  return (
    <Head>
      <title>{`${children} · Rejoin`}</title>
    </Head>
  );
});
