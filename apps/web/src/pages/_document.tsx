import { type DocumentProps, Head, Html, Main, NextScript } from "next/document";
import type { ReactNode } from "react";
import { OPEN_EARLY_SOCKET } from "../lib/early-socket.ts";
import { APPLY_SAVED_THEME } from "../lib/theme.ts";

export default function Document({ __NEXT_DATA__: { buildId }, isDevelopment }: DocumentProps): ReactNode {
  return (
    <Html lang="en">
      <Head>
        <meta name="description" content="Conversations with AI agents that you can always get back to." />
        {isDevelopment || <meta name="build" content={buildId} />}
        <link rel="icon" href="/icon.svg" type="image/svg+xml" />
        <link rel="apple-touch-icon" href="/apple-touch-icon.png" />
        {/* A proxy that asks for its own sign-in would otherwise refuse it. */}
        <link rel="manifest" href="/manifest.webmanifest" crossOrigin="use-credentials" />
        <script>{APPLY_SAVED_THEME}</script>
        <script>{OPEN_EARLY_SOCKET}</script>
      </Head>
      <body>
        <Main />
        <NextScript />
      </body>
    </Html>
  );
}
