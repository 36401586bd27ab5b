import { Api } from "@rejoin/client";
import { printable } from "@rejoin/link/node";
import { findServer } from "../server-address.ts";

export interface Output {
  json?: boolean;
}

/** The options of every command that talks to a running server. */
export interface RemoteOptions extends Output {
  dataDir: string;
}

export function connect({ dataDir }: RemoteOptions): Api {
  return new Api(findServer(dataDir, process.env));
}

export function report({ json }: Output, value: unknown, words: string): void {
  console.log(json ? JSON.stringify(value) : printable(words));
}
