import type { BuiltPlugin, Handshake } from "@rejoin/protocol";

/** Sandboxed, so its origin is opaque even if it is opened by itself, and with no source that is on a network. */
export const PANEL_HEADERS = {
  "Content-Security-Policy": [
    // Without `allow-forms` no submit event fires. `form-action` stops the submission itself.
    "sandbox allow-scripts allow-forms",
    "default-src 'none'",
    // Not a nonce or a hash: with either, a panel could put the same on a script from anywhere.
    "script-src 'unsafe-inline'",
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
    "font-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'self'",
  ].join("; "),
  // The policy above does not cover WebRTC. This does, in browsers that know it.
  "Connection-Allowlist": "()",
  "X-DNS-Prefetch-Control": "off",
  // Checked each time, so that a change to this policy reaches every browser.
  "Cache-Control": "no-cache",
};

const BASE_STYLE = `
  * { box-sizing: border-box; scrollbar-color: var(--rejoin-line) transparent }
  html { color-scheme: light dark }
  body { margin: 0; background: var(--rejoin-page); color: var(--rejoin-ink); font: 14px/1.5 var(--rejoin-font, sans-serif) }
  :where(input, select, textarea) { font: inherit }
  :where(button) { padding: 0; border: 0; background: none; color: inherit; font: inherit; cursor: pointer }
  :focus-visible { outline: 2px solid var(--rejoin-accent); outline-offset: -2px }
  .rejoin-footer { padding: 16px; color: var(--rejoin-muted); text-align: center }
  .rejoin-footer button { min-height: 44px; padding: 0 16px; border: 1px solid var(--rejoin-line); border-radius: 8px }
  #rejoin-error { position: sticky; top: 0; z-index: 9; max-height: 60vh; margin: 0; padding: 12px 16px; overflow: auto;
    background: #7a1b14; color: white; font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere }`;

const LOADED: Handshake = "rejoin:loaded";

// It comes before the plugin's code, and so shows an error even from that code's first line.
const LOADER = `
  parent.postMessage("${LOADED}", "*");
  const show = (problem) => {
    const shown = document.getElementById("rejoin-error");
    shown.textContent = problem?.stack?.startsWith(String(problem)) ? problem.stack : String(problem);
    shown.hidden = false;
  };
  addEventListener("error", (event) => show(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => show(event.reason));
  const { title, style, script } = JSON.parse(document.getElementById("rejoin-plugin").textContent);
  document.title = title;
  document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
  document.head.append(Object.assign(document.createElement("script"), { type: "module", textContent: script }));`;

/** A plugin as one document. Its code travels as JSON with every "<" escaped, so nothing in it can end an element. */
export function panelPage({ manifest: { title }, style, script }: BuiltPlugin): string {
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>${BASE_STYLE}</style>
<pre id="rejoin-error" role="alert" hidden></pre>
<script id="rejoin-plugin" type="application/json">${JSON.stringify({ title, style, script }).replaceAll("<", "\\u003c")}</script>
<script type="module">${LOADER}</script>`;
}
