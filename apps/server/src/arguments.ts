import { Id, type Root, TranscriptAgent } from "@rejoin/protocol";
import { InvalidArgumentError } from "commander";
import { folderNamedBy } from "./folder-argument.ts";

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}

export function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError(
    "It must be an http or https origin with no path, such as https://rejoin.example.com.",
  );
}

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 1.");
}

/** A blank one is none, so that a script can pass a variable that is unset. */
export function parseOptionalId(text: string): string {
  if (!text.trim() || Id.safeParse(text.trim()).success) return text.trim();
  throw new InvalidArgumentError("It must be a conversation's id, or an agent's own id for a session.");
}

export function parseFolder(text: string): string {
  const folder = folderNamedBy(text);
  if (folder) return folder;
  throw new InvalidArgumentError("It must name a folder.");
}

export function collectRoot(text: string, roots: Root[] = []): Root[] {
  const [, name, dir = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  const { data: agent } = TranscriptAgent.safeParse(name);
  if (agent) return [...roots, { agent, dir: parseFolder(dir) }];
  throw new InvalidArgumentError(`It must be AGENT=DIR, where AGENT is one of ${TranscriptAgent.options.join(", ")}.`);
}

export function collectOrigin(text: string, earlier: string[] = []): string[] {
  const url = URL.canParse(text) && !text.includes("*") ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return [...earlier, url.origin];
  throw new InvalidArgumentError("It must be an origin, such as https://app.example.com, with no path or wildcard.");
}

export function collectVariableName(text: string, earlier: string[] = []): string[] {
  if (/^[A-Za-z_]\w*$/.test(text)) return [...earlier, text];
  throw new InvalidArgumentError("It must be a variable's name alone. The value is taken from this shell.");
}
