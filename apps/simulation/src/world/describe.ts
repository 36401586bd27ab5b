import type { Change, ClientFrame, ServerFrame } from "@rejoin/protocol";

const TOKEN_FIELDS = new Set(["resumeGrant", "snapshotGrant", "binding", "cursor"]);

/** A frame in one line of the trace. */
export function describeFrame({ type, ...fields }: ClientFrame | ServerFrame): string {
  return `${type} ${describeFields(fields)}`;
}

/** A token is shown by the end of its signature, and a row or a change by its id and position. */
export function describeFields(fields: object): string {
  const describe = ([name, value]: [string, unknown]): string => {
    if (TOKEN_FIELDS.has(name) && typeof value === "string") return `${name}=…${value.slice(-4)}`;
    if (name === "changes") return `[${(value as Change[]).map(describeChange).join(", ")}]`;
    if (name === "messages" || name === "turns")
      return `[${(value as { id: string; seq: number }[]).map(({ id, seq }) => `${id}@${seq}`).join(" ")}]`;
    if (name === "conversation") return `head=${(value as { head: number }).head}`;
    return `${name}=${typeof value === "object" ? JSON.stringify(value) : value}`;
  };
  return Object.entries(fields)
    .filter(([name]) => name !== "expiresIn" && name !== "revisions")
    .map(describe)
    .join(" ");
}

function describeChange(change: Change): string {
  const row = "message" in change ? change.message : "turn" in change ? change.turn : change;
  return `${change.type} ${"id" in row ? row.id : ""}@${change.seq}`;
}
