import { RejoinError } from "@rejoin/protocol";

/** A shell would have put the home folder in place of the tilde. */
export function withHome(path: string, home: string): string {
  return path.replace(/^~(?=$|\/)/, () => home);
}

export function fullPath(dir: string, home: string): string {
  const path = withHome(dir, home);
  if (path.startsWith("/") && !path.includes("\0")) return path;
  throw new RejoinError("invalid_query", `"${dir}" is not a folder's full path.`);
}
