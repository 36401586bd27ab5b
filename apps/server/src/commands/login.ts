import { connect, type RemoteOptions, report } from "./remote.ts";

export async function login(options: RemoteOptions): Promise<void> {
  const link = await connect(options).call("createSignInLink", {});
  report(options, link, link.url);
}
