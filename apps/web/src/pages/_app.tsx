// The Pages Router, because it is 23 KB of gzip lighter than the App Router, and the app uses neither for routing.
import type { AppProps } from "next/app";
import Head from "next/head";
import type { ReactNode } from "react";
import "../globals.css";

/** With `resizes-content` a phone's keyboard shrinks the page, instead of covering the composer. */
const VIEWPORT = "width=device-width, initial-scale=1, viewport-fit=cover, interactive-widget=resizes-content";

export default function Root({ Component }: AppProps): ReactNode {
  return (
    <>
      <Head>
        <title>Rejoin</title>
        <meta name="viewport" content={VIEWPORT} />
      </Head>
      <Component />
    </>
  );
}
