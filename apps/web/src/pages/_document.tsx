import { Head, Html, Main, NextScript } from "next/document";
import type { ReactNode } from "react";
import { APPLY_SAVED_THEME } from "../lib/theme.ts";

export default function Document(): ReactNode {
  return (
    <Html lang="en">
      <Head>
        <meta name="description" content="Conversations with AI agents that you can always get back to." />
        <link rel="icon" href="/icon.svg" type="image/svg+xml" />
        <script>{APPLY_SAVED_THEME}</script>
      </Head>
      <body>
        <Main />
        <NextScript />
      </body>
    </Html>
  );
}
