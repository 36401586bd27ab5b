import type { Metadata, Viewport } from "next";
import type { ReactNode } from "react";
import { APPLY_SAVED_THEME } from "../lib/theme.ts";
import "./globals.css";

export const metadata: Metadata = { description: "Conversations with AI agents that you can always get back to." };

export const viewport: Viewport = {
  viewportFit: "cover",
  // A phone's keyboard then shrinks the page, instead of covering the composer.
  interactiveWidget: "resizes-content",
};

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en" suppressHydrationWarning>
      <head>
        <script>{APPLY_SAVED_THEME}</script>
      </head>
      <body>{children}</body>
    </html>
  );
}
