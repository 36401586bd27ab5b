import { Api } from "@rejoin/client";
import { findServer } from "../server-address.ts";

export async function login({ dataDir, json }: { dataDir: string; json?: boolean }): Promise<void> {
  const link = await new Api(findServer(dataDir, process.env)).call("createSignInLink", {});
  console.log(json ? JSON.stringify(link) : link.url);
}
